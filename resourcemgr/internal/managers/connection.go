package managers

import (
	"context"
	"fmt"
	"path"
	"sync/atomic"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/internal/sharedlogin"
	"slipway/resourcemgr/jobscript"
)

// Connection is a manager from its start to its stop: a host, and the scheduler there.
type Connection struct {
	Config Config
	Host   host.Host
	// Directory is the manager's, with its variables filled in. Inbox is the folder in it for this machine's notes.
	Directory, Inbox string
	// Reconnected is whether the host was out of reach just before.
	Reconnected bool

	// link is nil for this machine. prompted is whether its login needed the user.
	link     Link
	prompted bool
	// login is as it was at the start, if it is shared.
	login     *sharedlogin.Status
	scheduler atomic.Pointer[scheduler.Scheduler]

	ctx          context.Context
	end          context.CancelFunc
	reportHealth func(error)
}

// open reaches a manager's host, and checks that the manager can work there. It runs beside run.
func (o *owner) open(ctx context.Context, config Config, definition *definitions.Definition, why Occasion) outcome {
	reached, err := o.login.reach(ctx, config, why, o.ask)
	if err != nil {
		return outcome{err: err, prompted: reached.prompted}
	}
	result := o.openOn(ctx, reached, config, definition)
	if result.err == nil || !sharedlogin.IsRecalled(reached.host) {
		return result
	}
	// The user may have mended the profile since another process read it.
	if err := sharedlogin.Refresh(ctx, reached.host); err != nil {
		return outcome{err: err}
	}
	return o.openOn(ctx, reached, config, definition)
}

func (o *owner) openOn(
	ctx context.Context, reached reachedHost, config Config, definition *definitions.Definition,
) outcome {
	options := o.options
	installation, err := options.Disk.Installation()
	if err != nil {
		return outcome{err: err}
	}
	machine := reached.host
	directory, err := config.DirectoryOn(machine.Getenv, options.State).Expand(machine.Getenv)
	if err == nil && !path.IsAbs(directory) {
		err = fmt.Errorf("%s is not an absolute path", directory)
	}
	if err != nil {
		return outcome{err: fault.At("directory", "of the manager %s on %s: %v", config.Name, machine.Name(), err)}
	}
	c := &Connection{
		Config:    config,
		Host:      machine,
		Directory: path.Clean(directory),
		Inbox:     path.Join(directory, jobscript.Inbox, installation+"."+config.Name),
		link:      reached.link,
		prompted:  reached.prompted,
	}
	c.scheduler.Store(scheduler.New(definition, machine, scheduler.Settings{
		Attributes:     config.Attributes,
		CommandTimeout: config.CommandTimeout,
		Directory:      c.Directory,
		Inbox:          c.Inbox,
	}))
	if err := c.Scheduler().CheckNeeds(ctx); err != nil {
		return outcome{err: err}
	}
	if config.Host != "" {
		c.login = o.login.logins.Status(config.route())
	}
	return outcome{connection: c}
}

// Context ends when the manager stops, starts anew or loses its link.
func (c *Connection) Context() context.Context { return c.ctx }

// Scheduler returns the manager's scheduler, by the latest version of its definition.
func (c *Connection) Scheduler() *scheduler.Scheduler { return c.scheduler.Load() }

// Definition returns that of Scheduler.
func (c *Connection) Definition() *definitions.Definition { return c.Scheduler().Definition }

func (c *Connection) useDefinition(definition *definitions.Definition) {
	c.scheduler.Store(c.Scheduler().With(definition))
}

// Lost reports whether the link to the host has died.
func (c *Connection) Lost() bool { return c.link != nil && c.link.Err() != nil }

// SetHealth shows whether the scheduler has just answered. A request that was cancelled says nothing about that.
func (c *Connection) SetHealth(err error) {
	if !fault.Is(err, fault.Cancelled) {
		c.reportHealth(err)
	}
}

// PollInterval is how often the scheduler is asked about live jobs.
func (c *Connection) PollInterval() time.Duration {
	return c.Config.PollInterval.Or(c.Definition().PollInterval.Or(30 * time.Second))
}

// Grace is how long the scheduler may not know a job before that is lost.
func (c *Connection) Grace() time.Duration {
	return c.Definition().Grace.Or(min(max(3*c.PollInterval(), 3*time.Second), 90*time.Second))
}
