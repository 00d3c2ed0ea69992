package compiler

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the expected messages")

// The output of GCC 12, clang 14, GNU ld, make and CMake is recorded. That of
// Intel's, NVIDIA's and Cray's compilers is made up, in their shapes.
func TestOutputs(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txt")
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			output, err := os.ReadFile(name)
			require.NoError(t, err)
			messages := Parse(strings.NewReader(string(output)), "/home/ada/app")
			var got strings.Builder
			for _, m := range messages {
				fmt.Fprintf(&got, "%s|%d|%d|%s|%s\n", m.File, m.Line, m.Column, m.Severity, m.Message)
			}
			expected := strings.TrimSuffix(name, ".txt") + ".want"
			if *update {
				require.NoError(t, os.WriteFile(expected, []byte(got.String()), 0o644))
			}
			want, err := os.ReadFile(expected)
			require.NoError(t, err)
			assert.Equal(t, string(want), got.String())
			withCRLF := strings.ReplaceAll(string(output), "\n", "\r\n")
			assert.Equal(t, messages, Parse(strings.NewReader(withCRLF), "/home/ada/app"))
		})
	}
}

func TestErrorsDisplaceWarnings(t *testing.T) {
	var output strings.Builder
	for i := 1; i <= 500; i++ {
		fmt.Fprintf(&output, "a.c:%d: warning: w\na.c:%[1]d: note: n\na.c:1: warning: w\n", i)
	}
	messages := Parse(strings.NewReader(output.String()+"a.c:9: error: e"), "/d")
	require.Len(t, messages, 200)
	assert.Equal(t, []Message{
		{File: "/d/a.c", Line: 199, Column: 0, Severity: "warning", Message: "w"},
		{File: "/d/a.c", Line: 9, Column: 0, Severity: "error", Message: "e"},
	}, messages[198:])
}

func TestEndlessLines(t *testing.T) {
	messages := Parse(strings.NewReader("a.c:1: error: x"+strings.Repeat("é", 1<<20)+"\nb.c:2: error: e\n"), "/d")
	require.Len(t, messages, 2)
	assert.Equal(t, "x"+strings.Repeat("é", 999)+"…", messages[0].Message)
	assert.Equal(t, "/d/b.c", messages[1].File)
}

func TestParallelMakeAndNinja(t *testing.T) {
	var files []string
	for _, m := range Parse(strings.NewReader("make[1]: Entering directory `/d/a'\n"+`gmake[1]: Entering directory '/d/b'
make[1]: Leaving directory '/d/a'
x.c:1: error: e
gmake[1]: Leaving directory '/d/b'
x.c:1: error: e
ninja: Entering directory `+"`build'\n[1/2] cc\r\x1b[K../y.c:1: error: e\n"), "/d") {
		files = append(files, m.File)
	}
	assert.Equal(t, []string{"/d/b/x.c", "/d/x.c", "/d/y.c"}, files)
}

func TestAFailedRecipeIsAnErrorOnlyIfNoOtherExplainsIt(t *testing.T) {
	const fromMake = `make[1]: *** [rules.mk:7: a.o] Error 1
make[1]: *** Deleting file 'a.o'
make: *** [Makefile:2: all] Error 2
`
	warning := Message{File: "/d/a.c", Line: 1, Severity: "warning", Message: "w"}
	assert.Equal(t, []Message{warning, {File: "/d/rules.mk", Line: 7, Severity: "error", Message: "a.o: Error 1"}},
		Parse(strings.NewReader("a.c:1: warning: w\n"+fromMake), "/d"))
	assert.Equal(t, []Message{{File: "/d/a.c", Line: 1, Severity: "error", Message: "e"}},
		Parse(strings.NewReader("a.c:1: error: e\n"+fromMake), "/d"))
}

func TestOrdinaryOutputIsNoMessage(t *testing.T) {
	assert.Empty(t, Parse(strings.NewReader(`gcc -Werror -c error.c -o error.o
ld -o app main.o
build: started at 12:30:45:
12:30:45: configuring
checking for ld: /usr/bin/ld
[ 50%] Building C object error.c.o
make: Nothing to be done for 'all'.
make: *** Waiting for unfinished jobs....
`), "/d"))
}

func TestOptions(t *testing.T) {
	for code, want := range map[string][]string{
		"mkdir -p build && make -s":           nil,
		"cmake -G Ninja .":                    nil,
		"make CFLAGS='-g -p' -s":              {"-g", "-p"},
		"mkdir -p o; /opt/bin/mpicc -s -DN=1": {"/opt/bin/mpicc", "-s", "-DN=1"},
		`${FC} "-O2" | tee -a log`:            {"${FC}", "-O2"},
	} {
		assert.Equal(t, want, Options(code), code)
	}
}
