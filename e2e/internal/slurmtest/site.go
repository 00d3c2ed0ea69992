package slurmtest

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

// Site is a user with the manager "slurm", on a cluster of the test's own.
type Site struct {
	*st.Client
	Cluster *Cluster
}

// NewSite takes further keys of manager/add.
func NewSite(t testing.TB, manager st.M) *Site {
	t.Helper()
	return LogIn(t, Start(t, Options{}), manager)
}

// LogIn returns a new user of a cluster. It takes further keys of manager/add.
func LogIn(t testing.TB, cluster *Cluster, manager st.M) *Site {
	t.Helper()
	home := cluster.Home(t)
	home.Env = append(home.Env, "PATH="+home.Path("bin")+":"+os.Getenv("PATH"))
	s := &Site{Client: home.Serve(), Cluster: cluster}
	config := st.M{"name": "slurm", "definition": "slurm", "pollInterval": "500ms"}
	maps.Copy(config, manager)
	s.Do("manager/add", config)
	return s
}

// Serve is NewSite for a test that runs beside others.
func Serve(t *testing.T) *Site {
	t.Helper()
	t.Parallel()
	return NewSite(t, nil)
}

// Shell is st.Shell on the manager "slurm".
func Shell(code string, more ...st.M) st.M {
	return st.Shell(code, append(more, st.M{"manager": "slurm"})...)
}

// Wrap puts shell code in the place of one of Slurm's commands. "$real" is that command.
func (s *Site) Wrap(command, code string) {
	path := s.Cluster.Run("sh", "-c", "command -v "+command)
	s.Write("bin/"+command, fmt.Sprintf("#!/bin/sh\nreal=%s\ncd %s\n%s\n", path, s.Dir, code))
}

// Running submits a job, and waits until Slurm and the program both say that it runs.
func (s *Site) Running(launch st.M) st.Job {
	s.T.Helper()
	id := s.Submit(launch).ID
	s.Sees(id, "ready")
	return s.Changed(id, func(job st.Job) bool { return job.NativeState == "RUNNING" })
}

// Known lists the ids of the jobs that Slurm remembers, in the given states.
func (s *Site) Known(states string) []string {
	return strings.Fields(s.Cluster.Run("squeue", "--noheader", "--format=%i", "--states="+states))
}

// Sbatch submits a job that Slipway knows nothing of, and returns its id.
func (s *Site) Sbatch(args ...string) string {
	return s.Cluster.Run("sbatch", append([]string{"--parsable", "--chdir=" + s.Dir}, args...)...)
}

// SlurmState returns the state of one of Slurm's jobs, and the reason for it.
func (s *Site) SlurmState(nativeID string) string {
	return s.Cluster.Run("squeue", "--noheader", "--states=all", "--jobs="+nativeID, "--format=%T %r")
}

// Adopt makes one of Slurm's jobs known to Slipway.
func (s *Site) Adopt(nativeID string) st.Job {
	s.T.Helper()
	return s.Do("job/adopt", st.M{"manager": "slurm", "nativeId": nativeID})
}

// UntilNodesAreEmpty waits until no process of a job is left on either node.
func (s *Site) UntilNodesAreEmpty() {
	st.Until(s.T, "the nodes to be empty", func() bool {
		return len(s.Cluster.Processes("n1"))+len(s.Cluster.Processes("n2")) == 0
	})
}
