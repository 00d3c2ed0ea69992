package compiler

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlagCheck(t *testing.T) {
	flags := []string{"-O3", `-DNAME="a b"`}
	const given = ` -O3 '-DNAME="a b"' `
	for name, test := range map[string]struct {
		code, output, command string
		missing               []string
		used                  bool
	}{
		"all given":      {output: "mpif90.mpich" + given + "-c a.f90\nmpif90 -o a a.o\n", used: true},
		"over two lines": {output: "gcc -c a.c \\\n" + given + "\n", used: true},
		"one missing": {
			output:  "cc" + given + "-c a.c\n/opt/bin/g++-12  -O3 -c b.cpp\nifx -c c.F90\n",
			command: "/opt/bin/g++-12 -O3 -c b.cpp", missing: flags[1:], used: true,
		},
		"a longer flag":   {output: "+ icx -O33 -o a a.c\n", command: "icx -O33 -o a a.c", missing: flags},
		"the build's own": {code: "mkdir -p out\ncc -o a a.c", command: "cc -o a a.c", missing: flags},
		"a variable":      {code: "cc $CFLAGS \\\n -o a a.c"},
		"no commands":     {output: "  CC main.c\ngcc: error: -x a.c\ncc -MM a.c\ncc @options -c a.c\nrm -f a.c\n"},
		"too long":        {output: "cc -c a.c" + strings.Repeat(" -I.", maxLine) + given + "\n"},
		"a new CMake":     {output: "-- The CXX compiler identification is GNU 12.2.0\n", used: true},
	} {
		t.Run(name, func(t *testing.T) {
			check := NewFlagCheck(flags, test.code)
			_, err := io.Copy(check, iotest.OneByteReader(strings.NewReader(test.output)))
			require.NoError(t, err)
			assert.Equal(t, test.command, check.Command)
			assert.Equal(t, test.missing, check.Missing)
			assert.Equal(t, test.used, check.Used)
		})
	}
}
