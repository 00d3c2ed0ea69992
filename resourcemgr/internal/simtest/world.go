// Package simtest runs the resource manager against a simulated scheduler on a fake host, for tests.
//
// A test runs inside testing/synctest. So its time is simulated too, and it fails if a goroutine outlives
// Service.Close. Only the job records and the managers' files are on a real disk.
package simtest

import (
	_ "embed"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host/hosttest"
)

// Manager is the name of the manager that every World has. It reaches the Scheduler over the Network.
const Manager = "hpc"

// Directory is that manager's.
const Directory = hosttest.Home + "/.local/state/slipway"

// The times in sim.toml.
const (
	PollInterval = 30 * time.Second
	Grace        = time.Minute
)

//go:embed sim.toml
var definition string

// World is a cluster, a user's files, and a Slipway process of that user's.
type World struct {
	*Process
	Host      *hosttest.Fake
	Scheduler *Scheduler
	Network   *Network
	User      User

	t    *testing.T
	root string
}

// Test runs a test in a new World, in parallel with others.
func Test(t *testing.T, test func(*testing.T, *World)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		fake := hosttest.New(t)
		w := &World{Host: fake, Scheduler: newScheduler(fake), Network: &Network{host: fake}, t: t, root: t.TempDir()}
		w.WriteFile("definitions/sim.toml", definition)
		w.Define("")
		w.Configure("")
		w.Process = w.NewProcess()
		test(t, w)
	})
}

// Path returns one of the user's files, under definitions, managers or state.
func (w *World) Path(name string) string { return filepath.Join(w.root, name) }

// WriteFile writes the file Path(name).
func (w *World) WriteFile(name, text string) {
	require.NoError(w.t, os.MkdirAll(filepath.Dir(w.Path(name)), 0o700))
	require.NoError(w.t, os.WriteFile(w.Path(name), []byte(text), 0o600))
}

// Define makes the manager's definition that of sim.toml with some changes.
func (w *World) Define(changes string) {
	w.WriteFile("definitions/site.toml", "extends = 'sim'\n"+changes)
}

// Configure writes the manager's file with further settings.
func (w *World) Configure(settings string) {
	w.WriteFile("managers/"+Manager+".toml", "definition = 'site'\nhost = '"+hosttest.Name+"'\n"+settings)
}

// Restart closes the World's process, and opens another.
func (w *World) Restart() {
	w.Close()
	w.Process = w.NewProcess()
}

// Pass lets simulated time go by, and then waits until all that it has set off has come to rest.
func (w *World) Pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

// Settle waits until all work has come to rest, with no time going by.
func (w *World) Settle() { synctest.Wait() }

// Fails requires an error of a kind, whose message holds some words.
func (w *World) Fails(err error, kind fault.Kind, words string) {
	w.t.Helper()
	require.ErrorContains(w.t, err, words)
	require.Equal(w.t, kind, fault.Of(err).Kind, err)
}
