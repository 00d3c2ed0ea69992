package shell_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/shell"
)

func sh(t *testing.T, code string) (string, error) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "/bin/sh", "-c", "slipway_nl='\n'\nHOME='/h o*me'; EMPTY=\n"+code)
	command.Dir = t.TempDir()
	out, err := command.Output()
	return string(out), err
}

func TestTextReachesTheProgramByteForByte(t *testing.T) {
	texts := []string{"", " ", "a  b", `'`, `"`, `\`, `'\''`, "$(echo x)", "`echo x`", "${HOME}", "~", "*", "#",
		"a;b&c|d>e", "\n", "a\r\n#PBS -q x\n", "é日本", "\xff", "A=b"}
	line := shell.Line(shell.Words(append([]string{"printf", `%s\0`}, texts...)...))
	assert.NotContains(t, line, "\n")
	out, err := sh(t, line)
	require.NoError(t, err)
	assert.Equal(t, strings.Join(texts, "\x00")+"\x00", out)
}

func TestEmptyVerbatimIsStillAnArgument(t *testing.T) {
	assert.Equal(t, "''", shell.Verbatim("").Script())
}

func TestFirstWordIsAlwaysAProgram(t *testing.T) {
	for _, program := range []string{"n=4", "if", "done"} {
		out, _ := sh(t, "PATH=.\n"+shell.Line(shell.Words(program, "echo", "ran"))+"\necho $?")
		assert.Equal(t, "127\n", out, program)
	}
	assert.Equal(t, "env n=4", shell.Line(shell.Words("env", "n=4")))
}

func TestPathsExpandAlikeInGoAndInTheShell(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"HOME": "/h o*me"}[name] }
	for path, want := range map[string]string{
		"~": "/h o*me", "~/a b": "/h o*me/a b", "x${HOME}${HOME}": "x/h o*me/h o*me",
		"~bob/$HOME/${1}/~": "~bob/$HOME/${1}/~",
		"${EMPTY}/run":      "", "${SLIPWAY_NOT_SET}/run": "",
	} {
		out, shErr := sh(t, "printf %s "+shell.Path(path).Script())
		text, err := shell.Path(path).Expand(getenv)
		assert.Equal(t, want, out, path)
		if want == "" {
			assert.Error(t, shErr, path)
			assert.ErrorContains(t, err, "is not set", path)
		} else {
			assert.Equal(t, want, text, path)
		}
	}
}

func TestDirectiveQuotesAndReadsBack(t *testing.T) {
	for text, want := range map[string]string{
		"select=2:ncpus=4": "select=2:ncpus=4", "": `""`, "a b": `"a b"`, "it's": `"it's"`, `say "x"`: `'say "x"'`,
		"#1": `"#1"`, "é": `"é"`,
	} {
		line, err := shell.Directive(shell.Words(text))
		require.NoError(t, err)
		assert.Equal(t, want, line)
		tokens, err := shell.SplitDirective(line)
		require.NoError(t, err)
		assert.Equal(t, []shell.Token{{Text: text, Source: want}}, tokens)
	}
}

func TestDirectiveRefusesWhatItCannotCarry(t *testing.T) {
	for word, want := range map[shell.Word]string{
		"a\n#PBS -q x": "line break", "a\r": "line break", shell.Verbatim("a\nb"): "line break", `a\b`: "backslash",
		`'"`: "both kinds",
	} {
		_, err := shell.Directive([]shell.Word{word})
		assert.ErrorContains(t, err, want)
	}
}

func TestVerbatimIsSplitForACommandLine(t *testing.T) {
	words := []shell.Word{"a b", shell.Verbatim(`-R "span[hosts=1] x" c\ d e#f # why`)}
	line, err := shell.Directive(words)
	require.NoError(t, err)
	assert.Equal(t, `"a b" -R "span[hosts=1] x" c\ d e#f # why`, line)
	arguments, err := shell.Arguments(words)
	require.NoError(t, err)
	assert.Equal(t, shell.Words("a b", "-R", "span[hosts=1] x", "c d", "e#f"), arguments)
	_, err = shell.Arguments([]shell.Word{shell.Verbatim(`-N "open`)})
	assert.ErrorContains(t, err, "not closed")
}
