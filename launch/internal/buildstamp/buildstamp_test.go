//go:build unix

package buildstamp

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func local(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	return cmd.Run()
}

// write makes a file that is newer than the build's stamp, however coarse the file system's clock is.
func write(t *testing.T, b *Build, name, text string) {
	file := filepath.Join(b.Cwd, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
	stamp, _ := os.Stat(b.stamp())
	for {
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		info, err := os.Stat(file)
		require.NoError(t, err)
		if stamp == nil || info.ModTime().After(stamp.ModTime()) {
			return
		}
	}
}

func repeats(t *testing.T, b *Build) (bool, []string) {
	same, changed, err := b.Repeats(t.Context(), local)
	require.NoError(t, err)
	return same, changed
}

func TestOnlyASuccessWithTheSameRecipeIsRepeated(t *testing.T) {
	b := Build{Stamps: t.TempDir() + "/it's", Cwd: t.TempDir(), Command: "make"}
	same, _ := repeats(t, &b)
	assert.False(t, same, "before any build")
	require.NoError(t, b.Record(t.Context(), local, true))
	same, _ = repeats(t, &b)
	assert.True(t, same)

	command, flags, tool := b, b, b
	command.Command, flags.Inputs, tool.Folder = "make other", []string{"-O3"}, "Debug__gprof"
	for _, other := range []Build{command, flags, tool} {
		same, _ = repeats(t, &other)
		assert.False(t, same, "%+v", other)
	}
	require.NoError(t, b.Record(t.Context(), local, false))
	same, _ = repeats(t, &b)
	assert.False(t, same, "after a failure")
}

func TestSourcesCountAndResultsDoNot(t *testing.T) {
	b := &Build{Stamps: t.TempDir(), Cwd: t.TempDir(), Command: "./generate && make <answers"}
	write(t, b, "generate", "#!/bin/sh\ncat data/version.txt >version.h\n")
	write(t, b, "src/Makefile", "table.o: table.csv\nclean:\n\t-rm -f run.log\n")
	require.NoError(t, b.Record(t.Context(), local, true))
	others := []string{
		"run.log", "case2.in", "out/field.h5", "slipway.toml", ".git/x.c",
		"Debug__gprof/.slipway/x", "Debug__gprof/a.c",
	}
	for _, name := range others {
		write(t, b, name, "")
	}
	same, changed := repeats(t, b)
	assert.True(t, same, changed)

	sources := []string{"answers", "config.h.in", "data/version.txt", "new\nline.F90", "src/table.csv"}
	for _, name := range sources {
		write(t, b, name, "")
	}
	same, changed = repeats(t, b)
	assert.False(t, same)
	assert.Equal(t, sources, changed)
}

func TestSourcesOutsideTheFolderCountIfTheBuildNamesThem(t *testing.T) {
	top := t.TempDir()
	b := &Build{Stamps: t.TempDir(), Cwd: top + "/build", Command: "cmake .. && make && cat ../version"}
	write(t, b, "Makefile", "CFLAGS = -I../include\n")
	write(t, b, "CMakeFiles/main.dir/main.c.o.d", "main.c.o: "+top+"/src/main.c /dev/null\n")
	require.NoError(t, b.Record(t.Context(), local, true))
	for _, name := range []string{"../version", "../include/part.h", "../src/main.c", "../src/unused.c", "../unused.c"} {
		write(t, b, name, "")
	}
	_, changed := repeats(t, b)
	assert.ElementsMatch(t, []string{"../version", "../include/part.h", top + "/src/main.c"}, changed)
}
