package mi

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func text(name, text string) Value { return Value{Name: name, Text: text} }

func group(name string, parts ...Value) Value { return Value{Name: name, Parts: parts} }

var records = map[string]Record{
	`^done`:                      {Kind: Result, Class: "done"},
	`12^error,msg="a \"b\"\\\n"`: {12, Result, "error", group("", text("msg", "a \"b\"\\\n"))},
	`~"gr\303\266\337\e\0"`:      {Kind: Console, Value: text("", "grö\xdf\x1b\x00")},
	`&""`:                        {Kind: Log},
	`*stopped,frame={args=[]},x={}`: {
		0, Exec, "stopped", group("", group("frame", group("args")), group("x")),
	},
	`^done,stack=[frame={level="0"},frame={level="1"}]`: {
		0, Result, "done", group("", group("stack", group("frame", text("level", "0")), group("frame", text("level", "1")))),
	},
	`=breakpoint-modified,bkpt={script={"a","b"}},{number="1.1"}`: {
		0, Notify, "breakpoint-modified",
		group("", group("bkpt", group("script", text("", "a"), text("", "b"))), group("", text("number", "1.1"))),
	},
}

func TestParse(t *testing.T) {
	for line, want := range records {
		got, err := Parse(line)
		require.NoError(t, err, line)
		require.Equal(t, want, got, line)
	}
}

func TestOtherLinesHaveNoKind(t *testing.T) {
	for _, line := range []string{"", "(gdb) ", "42", "hello"} {
		got, err := Parse(line)
		require.Error(t, err, line)
		require.Zero(t, got.Kind)
	}
}

func TestBrokenReplyKeepsItsToken(t *testing.T) {
	for _, rest := range []string{
		`a`, `a=`, `a="b`, `a="b\`, `a={b="c"`, `a=["b"}`, `a="b"c`, ``,
		"a=" + strings.Repeat("[", 1<<20),
	} {
		got, err := Parse("7^done," + rest)
		require.Error(t, err)
		require.Equal(t, 7, got.Token)
	}
}

func TestLongLineIsCut(t *testing.T) {
	r := bufio.NewReader(strings.NewReader(strings.Repeat("x", maxLine+5) + "\nnext\r\n"))
	line, err := ReadLine(r)
	require.NoError(t, err)
	require.Equal(t, maxLine, len(line))
	line, err = ReadLine(r)
	require.NoError(t, err)
	require.Equal(t, "next", line)
	_, err = ReadLine(r)
	require.ErrorIs(t, err, io.EOF)
}

func FuzzParse(f *testing.F) {
	for line := range records {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if record, err := Parse(line); err == nil {
			require.NotZero(t, record.Kind)
		}
		quoted := Quote(line)
		require.False(t, strings.ContainsAny(quoted, "\n\r"))
		record, err := Parse("~" + quoted)
		require.NoError(t, err)
		require.Equal(t, strings.ReplaceAll(line, "\x00", " "), record.Text)
	})
}
