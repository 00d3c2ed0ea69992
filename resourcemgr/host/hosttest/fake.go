// Package hosttest has a fake host for tests, and the conformance suite that holds the
// fake, the local host and the SSH host to the same behaviour.
//
// The fake keeps its files in memory, and its programs are Go functions. It starts no
// process and waits only on channels and timers, so it works inside testing/synctest.
package hosttest

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
)

// What the fake says of itself.
const (
	Name = "forge"
	Node = "login1"
	User = "ada"
	Home = "/home/ada"
)

// Operation is a method of host.Host that can be made to fail or hang.
type Operation string

// The operations.
const (
	Write    Operation = "Write"
	Read     Operation = "Read"
	ReadAt   Operation = "ReadAt"
	List     Operation = "List"
	Remove   Operation = "Remove"
	Lacks    Operation = "Lacks"
	Run      Operation = "Run"
	Detach   Operation = "Detach"
	Terminal Operation = "Terminal"
	Stream   Operation = "Stream"
	Converse Operation = "Converse"
	Watch    Operation = "Watch"
)

// Errors for Fake.Fail, of the kinds that the real hosts give.
var (
	ErrUnreachable error = fault.New(fault.Unreachable, "lost the connection to %s", Name)
	ErrFullDisk    error = fault.New(fault.Limit, "cannot write on %s: No space left on device", Name)
)

// Fake is a host.Host in memory. It is safe for concurrent use.
type Fake struct {
	// Disk holds the files. A test or a program that uses it directly is not subject to Fail and Hang.
	Disk *Disk

	// life ends with the test, and ends the programs that still run.
	life    context.Context
	running sync.WaitGroup

	filesRead atomic.Int64

	mu       sync.Mutex
	environ  host.Environment
	programs map[string]Program
	calls    []Call
	lastPID  int
	troubles []*trouble
	// troublesChanged is closed and replaced whenever a trouble begins or ends.
	troublesChanged chan struct{}
}

var _ host.Host = (*Fake)(nil)

// trouble makes some operations fail with err, or hang if err is nil.
type trouble struct {
	// operations is empty for all of them.
	operations []Operation
	err        error
}

// New returns a host that has a home folder and no programs. Programs that still
// run when the test ends are told so through their context, and are waited for.
func New(t testing.TB) *Fake {
	life, end := context.WithCancel(context.Background())
	f := &Fake{
		Disk:            newDisk(Home, "/tmp"),
		life:            life,
		environ:         host.Environment{"HOME=" + Home, "USER=" + User, "PATH=/usr/bin:/bin"},
		programs:        map[string]Program{},
		lastPID:         1000,
		troublesChanged: make(chan struct{}),
	}
	t.Cleanup(func() {
		// Under the lock, so that no program starts once the wait has begun.
		f.mu.Lock()
		end()
		f.mu.Unlock()
		f.running.Wait()
	})
	return f
}

// Fail makes operations fail with err until heal is called. If none is named, all of them fail.
func (f *Fake) Fail(err error, operations ...Operation) (heal func()) {
	return f.addTrouble(&trouble{operations: operations, err: err})
}

// Hang makes operations wait before they do anything, until release is called or their context
// or timeout ends. If none is named, all of them wait.
func (f *Fake) Hang(operations ...Operation) (release func()) {
	return f.addTrouble(&trouble{operations: operations})
}

func (f *Fake) addTrouble(added *trouble) (remove func()) {
	f.changeTroubles(func() { f.troubles = append(f.troubles, added) })
	return func() {
		f.changeTroubles(func() {
			f.troubles = slices.DeleteFunc(f.troubles, func(other *trouble) bool { return other == added })
		})
	}
}

func (f *Fake) changeTroubles(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
	close(f.troublesChanged)
	f.troublesChanged = make(chan struct{})
}

// troubleFor returns the latest trouble that covers an operation, if any, and a channel
// that is closed when that may have changed.
func (f *Fake) troubleFor(operation Operation) (*trouble, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, t := range slices.Backward(f.troubles) {
		if len(t.operations) == 0 || slices.Contains(t.operations, operation) {
			return t, f.troublesChanged
		}
	}
	return nil, f.troublesChanged
}

// admit waits for as long as an operation is to hang, and returns the error that it is to fail with.
func (f *Fake) admit(ctx context.Context, operation Operation) error {
	for ctx.Err() == nil {
		trouble, changed := f.troubleFor(operation)
		if trouble == nil {
			return nil
		}
		if trouble.err != nil {
			return trouble.err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		case <-f.life.Done():
			return ErrUnreachable
		}
	}
	return ctx.Err()
}

// Name implements host.Host.
func (f *Fake) Name() string { return Name }

// Node implements host.Host.
func (f *Fake) Node() string { return Node }

// User implements host.Host.
func (f *Fake) User() string { return User }

// Setenv sets a variable for Getenv and for all later commands.
func (f *Fake) Setenv(name, value string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.environ = append(f.environ, name+"="+value)
}

// Environ implements host.Host.
func (f *Fake) Environ() host.Environment {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.environ)
}

// Getenv implements host.Host.
func (f *Fake) Getenv(name string) string { return f.Environ().Get(name) }

// Sh implements host.Host.
func (f *Fake) Sh() string {
	if f.Environ().NeedsBash() {
		return host.Bash
	}
	return ""
}

// Write implements host.Files.
func (f *Fake) Write(ctx context.Context, files ...host.File) error {
	if err := f.admit(ctx, Write); err != nil {
		return err
	}
	return f.Disk.Write(ctx, files...)
}

// Read implements host.Files.
func (f *Fake) Read(ctx context.Context, paths ...string) ([]jobscript.File, error) {
	if err := f.admit(ctx, Read); err != nil {
		return nil, err
	}
	f.filesRead.Add(int64(len(paths)))
	return f.Disk.Read(ctx, paths...)
}

// FilesRead returns how many paths Read has been given.
func (f *Fake) FilesRead() int { return int(f.filesRead.Load()) }

// ReadAt implements host.Files.
func (f *Fake) ReadAt(ctx context.Context, path string, offset int64, limit int) ([]byte, int64, error) {
	if err := f.admit(ctx, ReadAt); err != nil {
		return nil, 0, err
	}
	return f.Disk.ReadAt(ctx, path, offset, limit)
}

// List implements host.Files.
func (f *Fake) List(ctx context.Context, folder string) ([]string, error) {
	if err := f.admit(ctx, List); err != nil {
		return nil, err
	}
	return f.Disk.List(ctx, folder)
}

// Remove implements host.Files.
func (f *Fake) Remove(ctx context.Context, path string) error {
	if err := f.admit(ctx, Remove); err != nil {
		return err
	}
	return f.Disk.Remove(ctx, path)
}

// Watch implements host.Host. It sees a file at once, whether or not one is expected.
func (f *Fake) Watch(ctx context.Context, folder string, _ func() bool, take func(names []string)) error {
	if err := checkAbsolute(folder); err != nil {
		return err
	}
	for {
		_, troublesChanged := f.troubleFor(Watch)
		err := f.admit(ctx, Watch)
		select {
		case <-ctx.Done():
			return nil
		default:
		}
		if err != nil {
			return err
		}
		names, filesChanged := f.Disk.takeFiles(folder)
		if len(names) > 0 {
			take(names)
		}
		select {
		case <-ctx.Done():
		case <-filesChanged:
		case <-troublesChanged:
		}
	}
}
