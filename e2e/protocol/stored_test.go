package protocol

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// stored has the checksum of each folder in testdata/stored. A folder is what a release has left on users' disks,
// so it never changes. For a new format, write.sh there makes another.
var stored = map[string]string{
	"1": "5273643917fa7320",
	"2": "43567d99ef455e56",
	"3": "d57b45935004e09b",
	"4": "99dcae6f38698051",
}

// filesIn returns the content of each file below a folder, by its path from there.
func filesIn(t testing.TB, folder string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(folder, path))
		files[path] = string(data)
		return err
	}))
	return files
}

// restore returns a home with a stored folder in it, as if that had been written there and on this machine.
func restore(t *testing.T, name string) *st.Home {
	h := st.NewHome(t)
	root := filepath.Dir(h.Dir)
	h.Env = append(h.Env, "HOME="+root)
	machine, err := os.Hostname()
	require.NoError(t, err)
	moved := strings.NewReplacer("/home/user", root, "workstation", machine)
	for path, text := range filesIn(t, st.Repository("testdata/stored", name)) {
		h.Write(filepath.Join(root, path), moved.Replace(text))
	}
	return h
}

// assertWithin checks that got has all that want has. Later versions may add keys, and capabilities.
func assertWithin(t *testing.T, want, got any, place string) {
	switch wanted := want.(type) {
	case M:
		entries, _ := got.(M)
		for key, value := range wanted {
			assertWithin(t, value, entries[key], place+"."+key)
		}
		assert.NotNil(t, entries, place)
	case []any:
		if strings.HasSuffix(place, ".capabilities") {
			assert.Subset(t, got, want, place)
		} else if assert.Len(t, got, len(wanted), place) {
			for i, item := range wanted {
				assertWithin(t, item, got.([]any)[i], fmt.Sprintf("%s[%d]", place, i))
			}
		}
	default:
		assert.Equal(t, want, got, place)
	}
}

type listing struct {
	Jobs     []st.Job
	Warnings []string
}

func (l listing) ends() map[string]string {
	ends := map[string]string{}
	for _, job := range l.Jobs {
		ends[job.ID] = job.End()
	}
	return ends
}

func TestStoredFoldersAreFrozen(t *testing.T) {
	folders, _ := filepath.Glob(st.Repository("testdata/stored/*/state"))
	require.Len(t, folders, len(stored))
	for name, want := range stored {
		sum, files := sha256.New(), filesIn(t, st.Repository("testdata/stored", name))
		for _, path := range slices.Sorted(maps.Keys(files)) {
			fmt.Fprintf(sum, "%q %q\n", path, files[path])
		}
		assert.Equal(t, want, fmt.Sprintf("%x", sum.Sum(nil)[:8]), "testdata/stored/%s must not change", name)
	}
}

func TestStoredFoldersOpenWhole(t *testing.T) {
	t.Parallel()
	for name := range stored {
		for _, lost := range []string{"nothing", "ended"} {
			t.Run(name+" without "+lost, func(t *testing.T) {
				h := restore(t, name)
				require.NoError(t, os.RemoveAll(filepath.Join(h.State, lost)))
				opensWhole(t, h.Serve(), name)
			})
		}
	}
}

func opensWhole(t *testing.T, c *st.Client, format string) {
	// These are the replies of the version that wrote the folder.
	answers := json.NewDecoder(strings.NewReader(c.Read("../answers.json")))
	require.True(t, answers.More())
	for answers.More() {
		var method string
		var params, want M
		for _, part := range []any{&method, &params, &want} {
			require.NoError(t, answers.Decode(part))
		}
		assertWithin(t, want, st.Call[M](c, method, params), fmt.Sprint(method, params))
	}

	// It ended while no Slipway ran.
	assert.Equal(t, "failed 7", c.Wait("live").End())
	assert.Equal(t, "ready\nover\n", c.Sees("live", "over"))
	ends := map[string]string{
		"completed":  "completed 0",
		"Failed":     "failed 3",
		"killed":     "failed KILL",
		"timeout":    "failed TERM timeout",
		"setup":      "failed 1 setup",
		"dependency": "failed dependency",
		"array":      "failed 1",
		"build":      "failed 1 build",
		"profiled":   "completed 0",
		"cancelled":  "cancelled TERM",
		"lost":       "lost the scheduler no longer knows the job, and it left no record of its end",
		"live":       "failed 7",
	}
	if format != "1" {
		ends["nodes"], ends["within"], ends["cutOff"] = "cancelled TERM", "completed 0", "failed TERM allocationEnded"
	}
	if format != "1" && format != "2" {
		ends["checked"], ends["again"] = "completed 0", "failed 1"
	}
	if format >= "4" {
		// Its process is gone.
		assert.Equal(t, map[string]int{"cancelled": 1, "lost": 100}, c.Wait("large").Tasks)
		ends["large"] = ends["lost"]
	}
	all := st.Call[listing](c, "job/list", nil)
	assert.Empty(t, all.Warnings)
	assert.Equal(t, ends, all.ends())

	// The launch, its manager and their definition still work together, and a stored id still stands for its job.
	greeted := c.Run("run", "greet")
	assert.Equal(t, "site\n3\ncafé\n", greeted.Stdout, greeted.Stderr)
	rerun := c.Do("job/rerun", M{"id": "array", "tasks": "failed"})
	assert.Equal(t, map[string]int{"failed": 1}, c.Wait(rerun.ID).Tasks)
	killed := c.Do("job/get", M{"id": "killed"})
	assert.Equal(t, killed.Submitted, c.Do("job/submit", M{"id": "killed", "launch": killed.Launch}).Submitted)
	c.Do("job/forget", M{"id": "killed"})
	assert.NoDirExists(t, killed.Directory)
}
