//go:build unix

package jobscript

import (
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/definitions"
	"slipway/definitions/shell"
)

func (j *testJob) needPerl() {
	_, err := os.Stat("/usr/bin/perl")
	if err != nil && os.Getenv("SLIPWAY_TEST_ALL") == "" {
		j.Skip("/usr/bin/perl is not installed")
	}
}

func TestOpeningAStreamAgainEmptiesNoLog(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux opens the file behind /dev/stdout anew")
	}
	const code = `echo a; echo b >&2; echo c >/dev/stdout; echo d >/dev/stderr; echo e | tee /dev/stderr`
	for name, test := range map[string]struct {
		setup          []string
		merge          bool
		stdout, stderr string
	}{
		"plain": {stdout: "a\nc\ne\n", stderr: "b\nd\ne\n"},
		"after a setup": {
			setup:  []string{"echo set; echo up >/dev/stdout"},
			stdout: "set\nup\na\nc\ne\n",
			stderr: "b\nd\ne\n",
		},
		"merged": {merge: true, stdout: "a\nb\nc\nd\ne\ne\n"},
	} {
		t.Run(name, func(t *testing.T) {
			inEachShell(t, func(j *testJob) {
				j.needPerl()
				j.Setup, j.Merge = test.setup, test.merge
				ran := j.run(code)
				assert.Equal(j, &End{}, ran.End)
				assert.Equal(j, test.stdout, ran.stdout)
				assert.Equal(j, test.stderr, ran.stderr)
			})
		})
	}
}

func TestLabelsKeepEveryByte(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.needPerl()
		j.Label = true
		j.Env = []definitions.Variable{{Name: "PERL_UNICODE", Value: "SD"}, {Name: "PERL5OPT", Value: "-Mabsent"}}
		assert.Equal(j, "[0] a\x00b\xff\r\n[0] \x00\n", j.run(`printf 'a\0b\377\r\n\0'`).stdout)
	})
}

func TestTheScriptsComplaintsHoldNoControlCharacters(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Program = shell.Words("é\x1b[2J\u202e\u009b\n世")
		j.stage()
		assert.Contains(j, j.start().stderr, "slipway: the program é?[2J???世 is not found")
	})
}
