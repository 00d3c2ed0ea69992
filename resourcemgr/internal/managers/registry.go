package managers

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/sharedlogin"
)

// Jobs is what managers need of the job records.
type Jobs interface {
	Follow()
	CountLive(manager string) int
	AnySent(manager string) bool
	MarkAllStale(manager string)
}

// Disk is what managers need of the state folder.
type Disk interface {
	Lock(name string) (unlock func(), err error)
	Installation() (string, error)
}

// Options is what a Registry works with.
type Options struct {
	// Folder holds the managers' files. State is the state folder, which is the directory of those on this machine.
	Folder, State string
	Catalog       *definitions.Catalog
	Jobs          Jobs
	Disk          Disk
	Hosts         Hosts
	// StartHolder starts the process that holds a shared login. Without it, each manager logs in by itself.
	StartHolder sharedlogin.Start
	// Ask puts a question of a login to the user, or fails if nobody can answer.
	Ask func(context.Context, Prompt) (answer string, err error)
	// Changed hears of a manager's new state or settings, Removed of one that is gone, and Started of a new Connection
	// before anyone can use it. None may block, nor call the Registry.
	Changed func(Manager)
	Removed func(name string)
	Started func(*Connection)
}

// ErrClosed is the error for a manager that is wanted after Close.
var ErrClosed error = fault.New(fault.Unreachable, "Slipway is closing")

// Registry is the managers of one user.
type Registry struct {
	options Options
	folder  configFolder
	logins  *sharedlogin.Logins
	watched watchedFiles

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	mu     sync.Mutex
	owners map[string]*owner
}

// New returns a Registry. It starts no manager until one is wanted.
func New(options Options) *Registry {
	r := &Registry{options: options, folder: configFolder(options.Folder), owners: map[string]*owner{}}
	r.logins = &sharedlogin.Logins{
		Folder: filepath.Join(options.State, "logins"),
		Start:  options.StartHolder,
		Dial:   options.Hosts.Dial,
		Began:  time.Now(),
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	return r
}

// Close ends every Connection, and every login that is neither kept nor used by another process.
func (r *Registry) Close() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.background.Wait()
}

// owner returns a manager's owner, and starts one if there is none. After Close, that takes no events.
func (r *Registry) owner(name string) *owner {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.owners[name] == nil {
		readConfig := func() (Config, *definitions.Definition, error) { return r.Config(name) }
		o := newOwner(r.ctx, name, &r.options, r.logins, readConfig)
		r.owners[name] = o
		if r.ctx.Err() == nil {
			r.background.Go(o.run)
		}
	}
	return r.owners[name]
}

func (r *Registry) dismissOwner(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o := r.owners[name]; o != nil {
		o.dismiss()
		delete(r.owners, name)
	}
}

func (r *Registry) snapshot(name string) snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o := r.owners[name]; o != nil {
		return o.snapshot()
	}
	return snapshot{shown: Manager{State: Stopped}}
}

// Paused reports whether the user has stopped a manager. Work that goes on by itself should then leave it alone.
func (r *Registry) Paused(name string) bool { return r.snapshot(name).phase == paused }

// Describe returns one manager. One whose file is broken is in error.
func (r *Registry) Describe(name string) (Manager, error) {
	config, definition, err := r.Config(name)
	if config.Name == "" {
		return Manager{}, err
	}
	shown := r.snapshot(config.Name).shown
	shown.Config, shown.Capabilities = config, capabilities(definition)
	if err != nil {
		shown.setState(InError, err)
	}
	shown.Login = nil
	if config.Host != "" {
		shown.Login = r.logins.Status(config.route())
	}
	return shown, nil
}

// List describes every manager.
func (r *Registry) List() []Manager {
	var all []Manager
	for _, name := range r.Names() {
		if manager, err := r.Describe(name); err == nil {
			all = append(all, manager)
		}
	}
	return all
}

// Connect returns a manager's Connection. It starts the manager, or starts it anew if its settings have changed.
// If ctx ends, the start goes on for as long as it need not prompt, or is wanted by others.
func (r *Registry) Connect(ctx context.Context, name string, why Occasion) (*Connection, error) {
	c, err := r.connect(ctx, name, why)
	if err != nil || !why.acts() {
		return c, err
	}
	// A start in passing takes another process's word for the account's profile, which the user may have changed since.
	// The caller copes with a lost link as it would a moment later.
	if err := sharedlogin.Refresh(ctx, c.Host); err != nil && !c.Lost() {
		return nil, err
	}
	return c, nil
}

func (r *Registry) connect(ctx context.Context, name string, why Occasion) (*Connection, error) {
	config, definition, err := r.Config(name)
	running := r.snapshot(config.Name).connection
	if err != nil && running != nil {
		// A slip in an editor must not cut a running manager off from its jobs.
		return running, nil
	}
	if err != nil {
		return nil, err
	}
	if running != nil && !running.Lost() && running.Config.equal(config) {
		running.useDefinition(definition)
		return running, nil
	}
	r.options.Jobs.Follow()
	c, err := r.owner(config.Name).connect(ctx, config, definition, why)
	if err != nil && r.ctx.Err() != nil {
		return nil, ErrClosed
	}
	return c, err
}

// Start is Connect at the user's own word, and also makes sure that the scheduler answers.
// If it does not, the Connection comes with the error.
func (r *Registry) Start(ctx context.Context, name string) (*Connection, error) {
	if _, _, err := r.Config(name); err != nil {
		return nil, err
	}
	c, err := r.Connect(ctx, name, ByName)
	if err != nil {
		return nil, err
	}
	asked, err := c.Scheduler().Ping(ctx)
	if asked {
		c.SetHealth(err)
	}
	return c, err
}

// Stop stops watching a manager's jobs, and lets go of its login. They go on, and are stale until it starts again.
func (r *Registry) Stop(name string) (Manager, error) {
	shown, err := r.Describe(name)
	if err != nil {
		return Manager{}, err
	}
	r.owner(shown.Name).send(stopEvent{shown})
	return r.Describe(name)
}
