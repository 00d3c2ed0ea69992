// Package remotetest is a user whose manager is on another host, at the end of a chain of package sshtest.
package remotetest

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

// Laptop is a user with the manager "forge", at the end of a chain of the test's own.
type Laptop struct {
	*st.Client
	Chain *sshtest.Chain
}

// NewLaptop takes further keys of manager/add. The definition is local unless they name another.
func NewLaptop(t testing.TB, chain *sshtest.Chain, manager ...st.M) *Laptop {
	t.Helper()
	return LaptopOf(st.NewHome(t), chain, manager...)
}

// LaptopOf is NewLaptop for a home that the test has prepared.
func LaptopOf(home *st.Home, chain *sshtest.Chain, manager ...st.M) *Laptop {
	home.T.Helper()
	l := &Laptop{Client: home.Serve(), Chain: chain}
	config := st.M{"name": "forge", "definition": "local", "host": "forge", "sshConfig": chain.Config}
	for _, keys := range manager {
		maps.Copy(config, keys)
	}
	l.Do("manager/add", config)
	return l
}

// OverSSH starts a chain and a laptop, for a test that runs beside others.
func OverSSH(t *testing.T, options sshtest.Options, manager ...st.M) *Laptop {
	t.Helper()
	t.Parallel()
	return NewLaptop(t, sshtest.Start(t, options), manager...)
}

// Shell is st.Shell on the manager "forge".
func Shell(code string, more ...st.M) st.M {
	return st.Shell(code, append(more, st.M{"manager": "forge"})...)
}

// Put makes a file in the account's home, and the folders above it.
func (l *Laptop) Put(name, text string) {
	l.Write(filepath.Join(l.Chain.Home, name), text)
	top, _, _ := strings.Cut(name, "/")
	l.Chain.Own(filepath.Join(l.Chain.Home, top))
}

// Get returns a file in the account's home, which is empty if it is absent.
func (l *Laptop) Get(name string) string {
	text, _ := os.ReadFile(filepath.Join(l.Chain.Home, name))
	return string(text)
}

// Exists reports whether a name is in the account's home.
func (l *Laptop) Exists(name string) bool {
	_, err := os.Lstat(filepath.Join(l.Chain.Home, name))
	return err == nil
}

// Running submits a job, waits until it runs and has said "ready", and returns its id.
func (l *Laptop) Running(launch st.M) string {
	id := l.Submit(launch).ID
	l.Sees(id, "ready")
	l.Do("job/wait", st.M{"id": id, "until": "running"})
	return id
}

// Runs reports whether a process on the login node has text in its command line.
func (l *Laptop) Runs(text string) bool {
	return slices.ContainsFunc(l.Chain.Processes(), func(line string) bool { return strings.Contains(line, text) })
}

// QuickKeepalives has a frozen link noticed within seconds.
func (l *Laptop) QuickKeepalives() {
	config, err := os.ReadFile(l.Chain.Config)
	require.NoError(l.T, err)
	l.Write(l.Chain.Config, string(config)+"  ServerAliveInterval 1\n  ServerAliveCountMax 3\n")
}

// StartMaster returns the options with which ssh goes through a new ControlMaster.
func (l *Laptop) StartMaster() []string {
	options := []string{"-F", l.Chain.Config, "-S", filepath.Join(l.Dir, "master")}
	master := exec.Command("ssh", append(options, "-M", "-N", "forge")...)
	require.NoError(l.T, master.Start())
	l.T.Cleanup(func() { _, _ = master.Process.Kill(), master.Wait() })
	st.Until(l.T, "the master", func() bool {
		return exec.Command("ssh", append(options, "-O", "check", "forge")...).Run() == nil
	})
	return options
}

// Password is one for sshtest.Options, with a blank and an accent.
const Password = "open sesame é"
