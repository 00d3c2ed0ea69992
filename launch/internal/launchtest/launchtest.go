// Package launchtest gives tests a launch.Service whose managers and jobs are in a temporary folder.
// Its manager local runs real processes, and needs neither root nor a daemon.
package launchtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch"
	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
	"slipway/resourcemgr/sshtest"
)

// Env is one user's Slipway. It sets HOME, so tests that have one cannot run in parallel.
type Env struct {
	*launch.Service
	RM      *resourcemgr.Service
	Catalog *definitions.Catalog
	// Dir is the project: the folder that the relative paths of launches start at.
	Dir string

	t                     *testing.T
	managers, definitions string
}

// New returns an Env that ends with the test, as do its jobs.
func New(t *testing.T) *Env {
	if runtime.GOOS == "windows" {
		t.Skip("jobs need a POSIX shell")
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, "cache"))
	e := &Env{
		Dir:         filepath.Join(home, "project"),
		t:           t,
		managers:    filepath.Join(home, "managers"),
		definitions: filepath.Join(home, "definitions"),
	}
	require.NoError(t, os.Mkdir(e.Dir, 0o700))
	e.Catalog = definitions.NewCatalog([]string{e.definitions})
	e.RM = resourcemgr.New(resourcemgr.Options{
		Managers:       e.managers,
		State:          filepath.Join(home, "state"),
		Catalog:        e.Catalog,
		JobChanged:     func(resourcemgr.Job) {},
		JobForgotten:   func(string) {},
		ManagerChanged: func(resourcemgr.Manager) {},
	})
	e.Service = launch.New(e.Catalog, e.RM)
	t.Cleanup(e.RM.Close)
	t.Cleanup(e.Close)
	return e
}

func (e *Env) put(file, text string) {
	require.NoError(e.t, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(e.t, os.WriteFile(file, []byte(text), 0o700))
}

// Write puts an executable file into the project, and returns its path.
func (e *Env) Write(name, text string) string {
	file := filepath.Join(e.Dir, name)
	e.put(file, text)
	return file
}

// Read returns a file of the project.
func (e *Env) Read(name string) string {
	data, err := os.ReadFile(filepath.Join(e.Dir, name))
	require.NoError(e.t, err)
	return string(data)
}

// AddManager writes the file of a manager.
func (e *Env) AddManager(name, text string) { e.put(filepath.Join(e.managers, name+".toml"), text) }

// AddDefinition writes a definition of the user's.
func (e *Env) AddDefinition(name, text string) {
	e.put(filepath.Join(e.definitions, name+".toml"), text)
}

// AddRemote adds the manager "remote", which runs jobs behind an SSH server of the test's. It returns the home there.
func (e *Env) AddRemote() string {
	chain := sshtest.StartInProcess(e.t, sshtest.Options{})
	// Slipway logs out before the server ends.
	e.t.Cleanup(func() { _, _ = e.RM.Managers.Stop("remote") })
	e.AddManager("remote", fmt.Sprintf("definition = 'local'\nhost = 'forge'\nsshConfig = %q", chain.Config))
	return chain.Home
}

// Request returns a launch of the project, which is given as TOML.
func (e *Env) Request(text string) *description.Request {
	file, err := document.Parse("launch", []byte(text))
	require.NoError(e.t, err)
	request := &description.Request{Directory: e.Dir}
	require.NoError(e.t, file.Decode(&request.Launch).Err())
	return request
}

// TrySubmit submits a launch, and waits until it is prepared and queued.
func (e *Env) TrySubmit(text string) (resourcemgr.Job, error) {
	ticket, err := e.Submitter.Register(e.t.Context(), "", e.Request(text), activity.Ignore)
	if err != nil {
		return resourcemgr.Job{}, err
	}
	e.t.Cleanup(func() {
		ctx := context.Background()
		if _, err := e.RM.Control.Cancel(ctx, ticket.ID(), resourcemgr.NoTask); err == nil {
			_, _ = e.RM.Jobs.Wait(ctx, ticket.ID(), resourcemgr.NoTask, lifecycle.Completed)
		}
	})
	return ticket.Accepted(e.t.Context())
}

// Submit is TrySubmit for a launch that must be accepted.
func (e *Env) Submit(text string) resourcemgr.Job {
	e.t.Helper()
	job, err := e.TrySubmit(text)
	require.NoError(e.t, err)
	return job
}

// Wait returns a job once it has ended.
func (e *Env) Wait(id string) resourcemgr.Job {
	e.t.Helper()
	job, err := e.RM.Jobs.Wait(e.t.Context(), id, resourcemgr.NoTask, lifecycle.Completed)
	require.NoError(e.t, err)
	return job
}

// Run submits a launch, and returns its job once that has ended.
func (e *Env) Run(text string) resourcemgr.Job {
	e.t.Helper()
	return e.Wait(e.Submit(text).ID)
}

// Output returns what a job has written to its standard output.
func (e *Env) Output(id string) string {
	e.t.Helper()
	page, err := e.RM.Output.Read(e.t.Context(), id, resourcemgr.NoTask, resourcemgr.Extent{})
	require.NoError(e.t, err)
	return page.Text
}

// AwaitOutput returns once a job has written something.
func (e *Env) AwaitOutput(id string) {
	e.t.Helper()
	seen := errors.New("seen")
	emit := func(page resourcemgr.Output) error {
		if page.Text != "" {
			return seen
		}
		return nil
	}
	err := e.RM.Output.Follow(e.t.Context(), id, resourcemgr.NoTask, resourcemgr.Extent{}, nil, emit)
	require.ErrorIs(e.t, err, seen)
}

// Keys returns the keys of an error's problems.
func Keys(err error) (keys []string) {
	for _, problem := range fault.ProblemsOf(err) {
		keys = append(keys, problem.Key)
	}
	return keys
}

// Need skips a test unless some programs are installed. With SLIPWAY_TEST_ALL, it fails instead.
func Need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		if err != nil && os.Getenv("SLIPWAY_TEST_ALL") == "" {
			t.Skip(program, "is not installed")
		}
		require.NoError(t, err)
	}
}
