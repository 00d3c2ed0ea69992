//go:build unix

package transfer

import (
	"context"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/activity"
)

func TestACloneBeginsWithItsSeedsHistory(t *testing.T) {
	s := newFixture(t)
	files{"restart": "0", "edited": "0", "removed": "0"}.write(t, s.here)
	s.sync()
	files{"restart": "1"}.edit(t, s.there)
	files{"latest": "-> " + s.there + "/restart", "outside": "-> " + s.there + "2"}.write(t, s.there)
	before := read(t, s.there)
	files{"edited": "2"}.edit(t, s.here)
	remove(t, s.here, "removed")

	resolved, err := Clone(t.Context(), s.run, s.there, ".job")
	require.NoError(t, err)
	clone := resolved + ".job"
	assert.Equal(t, stat(t, s.there, "edited").ModTime(), stat(t, clone, "edited").ModTime())
	target := Target{Folder: clone, Manifests: s.manifests, Seed: s.there}
	_, err = Sync(t.Context(), s.run, Source{From: s.here}, target, activity.Ignore)
	require.NoError(t, err)
	_, err = Clone(t.Context(), s.run, s.there, ".job")
	require.NoError(t, err, "a submission that is taken up again")
	want := files{"restart": "1", "edited": "2", "latest": "-> " + clone + "/restart", "outside": "-> " + s.there + "2"}
	assert.Equal(t, want, read(t, clone))
	assert.Equal(t, before, read(t, s.there))
}

func TestABuildInACloneUsesNothingOfItsSeed(t *testing.T) {
	skipIfShort(t, "runs a compiler")
	need(t, "cc")
	need(t, "readelf")
	seed := t.TempDir() + "/seed"
	files{
		"main.c":     "int part(void);\nint main(void) { return part(); }\n",
		"part.c":     "#include \"part.h\"\nint part(void) { return N; }\n",
		"inc/part.h": "#define N 1\n",
		"Makefile": "all: libpart.so main\nmain: main.c\n\tcc -o $@ main.c -L. -lpart -Wl,-rpath,$(CURDIR)\n" +
			"libpart.so: part.c\n\tcc -MD -I$(CURDIR)/inc -shared -fPIC -o $@ part.c\n-include *.d\n",
	}.write(t, seed)
	result := func(folder string) error {
		output, err := exec.Command(need(t, "make"), "-C", folder).CombinedOutput()
		require.NoError(t, err, "%s", output)
		return exec.Command(folder + "/main").Run()
	}
	require.EqualError(t, result(seed), "exit status 1")
	resolved, err := Clone(t.Context(), shellOf("sh", os.Getenv("PATH")), seed, ".job")
	require.NoError(t, err)
	files{"inc/part.h": "#define N 2\n"}.write(t, resolved+".job")
	assert.EqualError(t, result(resolved+".job"), "exit status 2")
	assert.EqualError(t, result(seed), "exit status 1")
}

func TestClonesInsideTheSourceAreNotSynced(t *testing.T) {
	s, source := newFixture(t), files{"a": "1", "run.notes/b": "2"}
	source.write(t, s.here)
	s.there = s.here + "/run"
	s.sync()
	for _, suffix := range []string{".one.aaaaaaaaaa", ".two.bbbbbbbbbb"} {
		_, err := Clone(t.Context(), s.run, s.there, suffix)
		require.NoError(t, err)
		target := Target{Folder: s.there + suffix, Manifests: s.manifests, Seed: s.there}
		_, err = Sync(t.Context(), s.run, Source{From: s.here}, target, activity.Ignore)
		require.NoError(t, err)
		assert.Equal(t, source, read(t, s.there+suffix))
	}
	assert.Zero(t, s.sync())
}

func TestAKilledCloneLeavesNothing(t *testing.T) {
	s, top := newFixture(t), t.TempDir()
	files{"seed/a": "1"}.write(t, top)
	killed := func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
		return s.run(ctx, `cp() { command cp "$@"; kill -9 $$; }`+"\n"+script, stdin, stdout)
	}
	_, err := Clone(t.Context(), killed, top+"/seed", ".job")
	assert.ErrorContains(t, err, "killed")
	assert.Equal(t, files{"seed/a": "1"}, read(t, top))
}
