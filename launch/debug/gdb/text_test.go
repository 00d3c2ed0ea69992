package gdb

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPrinted(t *testing.T) {
	for value, want := range map[string]string{
		`"gr\303\266\303\237e"`: `"größe"`,
		`"caf\351"`:             `"caf\351"`,
		"caf\xe9":               `caf\351`,
		`"\\303\266"`:           `"\\303\266"`,
		`"\302\205\001\`:        `"\302\205\001\`,
	} {
		assert.Equal(t, want, printed(value))
	}
}

func TestALongValueIsCutWhateverItsBytes(t *testing.T) {
	assert.Equal(t, "a"+strings.Repeat("é", maxValue/2)+"...", printed("a"+strings.Repeat("é", maxValue)))
	assert.Equal(t, strings.Repeat(`\260`, maxValue+4)+"...", printed(strings.Repeat("\xb0", 2*maxValue)))
}

func TestChangesState(t *testing.T) {
	for _, expression := range []string{"a = 1", "a+=1", "a++", "--a", "a <<= 1", `$_shell("ls")`, `'"' == (a = 1)`} {
		assert.True(t, changesState(expression), expression)
	}
	for _, expression := range []string{"a == 1", "a <= b", "a != b", `"a = \" = b"`, "'='", "a - -1"} {
		assert.False(t, changesState(expression), expression)
	}
}

func TestClosestSource(t *testing.T) {
	sources := []string{"/build/a/io.c", "/build/b/io.c", "/build/main.c", "/build/main.c"}
	for name, want := range map[string]string{
		"/home/a/io.c": "/build/a/io.c", "/home/io.c": "", "/home/main.c": "/build/main.c", "/build/a/other.c": "",
	} {
		assert.Equal(t, want, closest([]string{name}, sources), name)
	}
}

func TestCheckCommand(t *testing.T) {
	for _, command := range []string{
		"define x", "python", "py ", "if 1", "comm 1", "q", "!cat", "shell cat", "|bt|cat", "r", "p 1\nquit",
		"thread apply all shell cat", `eval "quit"`, "layout src",
	} {
		assert.Error(t, checkCommand(command), command)
	}
	for _, command := range []string{
		"bt", "p/x start", "python print(1)", "thread apply all bt", "info line", "f 1", "thread apply 1 p file", "d 1", "",
	} {
		assert.NoError(t, checkCommand(command), command)
	}
}
