// Package prunetest has the tests of job/prune and job/forget that must hold on this machine and over SSH alike.
package prunetest

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// Outcome is the result of job/prune, in a form that is easy to compare.
type Outcome struct {
	// Removed and Kept are by a job's id, or else by the last element of the path.
	Removed  []string
	Kept     map[string]string
	Younger  int
	Warnings []string
}

// Prune calls job/prune.
func Prune(c *st.Client, params st.M) Outcome {
	c.T.Helper()
	type item struct{ ID, Path, Reason string }
	result := st.Call[struct {
		Removed, Kept []item
		Younger       int
		Warnings      []string
	}](c, "job/prune", params)
	name := func(i item) string {
		if i.ID != "" {
			return i.ID
		}
		return filepath.Base(i.Path)
	}
	outcome := Outcome{Kept: map[string]string{}, Younger: result.Younger, Warnings: result.Warnings}
	for _, i := range result.Removed {
		outcome.Removed = append(outcome.Removed, name(i))
	}
	for _, i := range result.Kept {
		outcome.Kept[name(i)] = i.Reason
	}
	return outcome
}

// Backdate makes all in a folder look unused for a year.
func Backdate(t *testing.T, folder string) {
	then := time.Now().AddDate(-1, 0, 0)
	require.NoError(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		// Live jobs go on meanwhile.
		if err == nil && entry.Type() != fs.ModeSymlink {
			_ = os.Chtimes(path, then, then)
		}
		return nil
	}))
}

// EndedJob runs a job on the definition local, and waits until nothing writes in its folder any more.
func EndedJob(c *st.Client, id string, launch st.M) st.Job {
	c.T.Helper()
	job := st.Call[st.Ran](c, "job/run", st.M{"id": id, "launch": launch}).Job
	st.Until(c.T, "the job's last file", func() bool { return st.ReadFile(job.Directory+"/local.ended") != "" })
	return job
}
