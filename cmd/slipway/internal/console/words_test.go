package console

import (
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug"
	"slipway/launch/rankset"
)

func TestWordsAreReadAsGdbReadsThem(t *testing.T) {
	for line, want := range map[string]string{
		"p/x n":         "print: /x n",
		"p*q":           "print: *q",
		"p-1":           "print: -1",
		"c":             "continue: ",
		"s 3":           "step: 3",
		"bt":            "backtrace: ",
		"where":         "backtrace: ",
		"d 2":           "delete: 2",
		"dis 2":         "disable: 2",
		"disp n":        "display: n",
		"disassemble":   "",
		"x/4d p":        "",
		"whatis n":      "",
		"set-something": "",
	} {
		word, rest := cutWord(line)
		got := ""
		if cmd := lookUp(commands(), word); cmd != nil {
			got = cmd.name() + ": " + rest
		}
		assert.Equal(t, want, got, line)
	}
}

func TestNoSpellingHidesAnother(t *testing.T) {
	for _, table := range [][]command{commands(), subjects()} {
		for _, cmd := range table {
			for spelling := range strings.FieldsSeq(cmd.spellings) {
				least, rest, _ := strings.Cut(spelling, ":")
				for more := range len(rest) + 1 {
					assert.Equal(t, cmd.name(), lookUp(table, least+rest[:more]).name(), least+rest[:more])
				}
			}
		}
	}
}

func TestPlacesAndClauses(t *testing.T) {
	c := &Console{listing: listing{source: &dap.Source{Path: "/absent/pi.c"}}}
	for text, want := range map[string]string{
		"25":                          "pi.c:25",
		"mesh.f90:7 if i == 3":        "mesh.f90:7 if i == 3",
		"verify ranks 0,2-3 if(n)":    "verify if (n), in ranks 0,2-3",
		"Mesh::refine(int, bool)":     "Mesh::refine(int, bool)",
		"25 if ranks > 2":             "pi.c:25 if ranks > 2",
		`"my mesh.c":3 rank 1`:        "my mesh.c:3, in rank 1",
		"*0x401000":                   "0x401000",
		"25 if":                       "give a condition after if",
		"25 ranks many":               "a list of ranks",
		"solver::step if name == 'a'": "solver::step if name == 'a'",
	} {
		b := &breakpoint{number: 1}
		place, err := readClauses(b, invocation{text: text})
		if err != nil {
			assert.ErrorContains(t, err, want)
			continue
		}
		require.NoError(t, c.locate(b, place), text)
		assert.Equal(t, "breakpoint 1: "+want, b.String())
	}
}

func TestThePromptSaysWhichRanksRun(t *testing.T) {
	c := &Console{program: program{ranks: map[int]*stop{}}}
	assert.Equal(t, "(job running) ", c.promptText())
	for rank := range 64 {
		c.ranks[rank] = &stop{}
	}
	c.ranks[63] = nil
	assert.Equal(t, "(0-62 stopped, 63 running) ", c.promptText())
	for rank := 1; rank < 64; rank += 2 {
		c.ranks[rank] = nil
	}
	c.focus = rankset.Of(2, 3)
	assert.Equal(t, "(0,2,4,...62 stopped, 1,3,5,...63 running; focus 2-3) ", c.promptText())
}

func TestOnlyRanksInMPISoonCountAsHeldUp(t *testing.T) {
	waiting := []debug.Group{{Ranks: "0,2", InMPI: true}, {Ranks: "3", InMPI: true}}
	assert.True(t, areAllInMPI(debug.Stacks{Groups: waiting}))
	assert.False(t, areAllInMPI(debug.Stacks{Groups: waiting, Missing: "4"}))
	assert.False(t, areAllInMPI(debug.Stacks{Groups: append(waiting, debug.Group{Ranks: "4"})}))
}

func TestAProgramsTextStaysText(t *testing.T) {
	var out, errs strings.Builder
	s := &screen{out: &out, err: &errs, printable: func(line string) string {
		return strings.Join(strings.FieldsFunc(line, unicode.IsControl), "?")
	}}
	s.output(&s.out, "\x1b[31mred\x1b[0m\ta\x1b]0;title\ab\rover")
	s.note("%s", "a\x1b[2Jb")
	s.print("%s", "100%d")
	assert.Equal(t, "red\ta?]0;title?b\nover\n100%d\n", out.String())
	assert.Equal(t, "a?[2Jb\n", errs.String())
}
