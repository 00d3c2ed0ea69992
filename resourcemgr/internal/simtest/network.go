package simtest

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/sshlink"
	"slipway/resourcemgr/jobscript"
)

// Password is what the user answers to every prompt.
const Password = "secret"

// Network leads every login to one fake host, which also stands for this machine. It opens no socket.
type Network struct {
	host *hosttest.Fake

	mu       sync.Mutex
	down     bool
	password string
	// paused, unless it is nil, holds up logins until it is closed.
	paused chan struct{}
	logins []time.Time
	links  []*link
}

func (n *Network) locked(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
}

// RequirePassword makes logins ask the user, and refuse any other answer.
func (n *Network) RequirePassword(password string) { n.locked(func() { n.password = password }) }

// Pause holds up logins until resume is called.
func (n *Network) Pause() (resume func()) {
	paused := make(chan struct{})
	n.locked(func() { n.paused = paused })
	return func() { close(paused) }
}

// Drop ends all links. New logins work.
func (n *Network) Drop() {
	n.locked(func() {
		for _, l := range n.links {
			l.Close()
		}
	})
}

// Cut is Drop, and logins fail too until mend is called.
func (n *Network) Cut() (mend func()) {
	n.locked(func() { n.down = true })
	n.Drop()
	return func() { n.locked(func() { n.down = false }) }
}

// Logins returns when each attempt to log in began.
func (n *Network) Logins() (times []time.Time) {
	n.locked(func() { times = slices.Clone(n.logins) })
	return times
}

// OpenLinks returns the number of links that live.
func (n *Network) OpenLinks() (count int) {
	n.locked(func() {
		for _, l := range n.links {
			if l.Err() == nil {
				count++
			}
		}
	})
	return count
}

// Local implements managers.Hosts.
func (n *Network) Local(context.Context, string, string) (host.Host, error) { return n.host, nil }

// Dial implements managers.Hosts.
func (n *Network) Dial(ctx context.Context, dialer *sshlink.Dialer) (managers.Link, error) {
	n.mu.Lock()
	n.logins = append(n.logins, time.Now())
	down, password, paused := n.down, n.password, n.paused
	n.mu.Unlock()

	if paused != nil {
		select {
		case <-paused:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if down {
		return nil, fault.New(fault.Unreachable, "no route to %s", dialer.Host)
	}
	if password != "" {
		answer, err := dialer.Ask(ctx, sshlink.Prompt{Kind: "password"})
		if err != nil || answer != password {
			return nil, fault.New(fault.Auth, "%s refused the password", dialer.Host)
		}
	}
	l := &link{fake: n.host}
	l.life, l.end = context.WithCancelCause(context.Background())
	n.locked(func() { n.links = append(n.links, l) })
	return l, nil
}

// link is one login.
type link struct {
	fake *hosttest.Fake
	life context.Context
	end  context.CancelCauseFunc
}

func (l *link) Done() <-chan struct{} { return l.life.Done() }
func (l *link) Err() error            { return context.Cause(l.life) }
func (l *link) Close()                { l.end(hosttest.ErrUnreachable) }

func (l *link) Host(context.Context, string, string) (host.Host, error) {
	return linkedHost{Host: l.fake, link: l}, l.Err()
}

// carry does an operation over the link. If the link dies meanwhile, the operation's answer is lost.
func (l *link) carry(ctx context.Context, operation func(context.Context) error) error {
	if err := l.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	err := operation(ctx)
	if lost := l.Err(); lost != nil {
		return lost
	}
	return err
}

// linkedHost is the fake host as one link shows it: commands, files and terminals end with that link.
type linkedHost struct {
	host.Host
	link *link
}

func (h linkedHost) Run(ctx context.Context, command host.Command, stdout io.Writer) (result host.Result, err error) {
	err = h.link.carry(ctx, func(ctx context.Context) error {
		result, err = h.Host.Run(ctx, command, stdout)
		return err
	})
	return result, err
}

func (h linkedHost) Write(ctx context.Context, files ...host.File) error {
	return h.link.carry(ctx, func(ctx context.Context) error { return h.Host.Write(ctx, files...) })
}

func (h linkedHost) Remove(ctx context.Context, path string) error {
	return h.link.carry(ctx, func(ctx context.Context) error { return h.Host.Remove(ctx, path) })
}

func (h linkedHost) Read(ctx context.Context, paths ...string) (files []jobscript.File, err error) {
	err = h.link.carry(ctx, func(ctx context.Context) error {
		files, err = h.Host.Read(ctx, paths...)
		return err
	})
	return files, err
}

func (h linkedHost) ReadAt(ctx context.Context, path string, offset int64, limit int) ([]byte, int64, error) {
	if err := h.link.Err(); err != nil {
		return nil, 0, err
	}
	return h.Host.ReadAt(ctx, path, offset, limit)
}

func (h linkedHost) Watch(ctx context.Context, folder string, expected func() bool, take func([]string)) error {
	return h.link.carry(ctx, func(ctx context.Context) error { return h.Host.Watch(ctx, folder, expected, take) })
}

func (h linkedHost) Terminal(ctx context.Context, command host.Command) (host.Terminal, error) {
	terminal, err := h.Host.Terminal(ctx, command)
	if err == nil {
		context.AfterFunc(h.link.life, func() { _ = terminal.Close() })
	}
	return terminal, err
}
