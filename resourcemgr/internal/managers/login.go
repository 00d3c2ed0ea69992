package managers

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/remote"
	"slipway/resourcemgr/internal/sshlink"
)

// loginTimeout is long enough to fetch a token from another room.
const loginTimeout = 10 * time.Minute

// Prompt is a question that a login has for the user.
type Prompt struct {
	Manager string `json:"manager"`
	Kind    string `json:"kind" jsonschema:"password, passphrase, challenge (such as a one-time code) or hostKey, which the answer yes accepts."`
	Message string `json:"message" jsonschema:"It names the hop that asks."`
	Echo    bool   `json:"echo" jsonschema:"The answer is no secret, and may be shown as it is typed."`
}

// Link is one SSH login.
type Link interface {
	Host(ctx context.Context, shell, setup string) (host.Host, error)
	// Done is closed when the link has died, and Err then says why.
	Done() <-chan struct{}
	Err() error
	Close()
}

// Hosts is how managers reach their hosts.
type Hosts interface {
	Local(ctx context.Context, shell, setup string) (host.Host, error)
	Dial(ctx context.Context, dialer *sshlink.Dialer) (Link, error)
}

// RealHosts are this machine, and those behind SSH.
type RealHosts struct{}

// Local returns this machine.
func (RealHosts) Local(ctx context.Context, loginShell, setup string) (host.Host, error) {
	return host.Local(ctx, loginShell, setup)
}

// Dial logs in over SSH.
func (RealHosts) Dial(ctx context.Context, dialer *sshlink.Dialer) (Link, error) {
	link, err := remote.Open(ctx, dialer)
	if err != nil {
		return nil, err
	}
	return link, nil
}

// login is a manager's way to its host. It outlasts changes of the other settings, which so cost no second login.
type login struct {
	hosts Hosts
	ask   func(context.Context, Prompt) (string, error)

	// Whoever has put something into dialing may log in, and use the next two fields.
	dialing chan struct{}
	// dialer remembers the keys that the user has unlocked.
	dialer *sshlink.Dialer
	// prompted is whether the last login needed the user.
	prompted bool

	mu   sync.Mutex
	link Link
}

func newLogin(hosts Hosts, ask func(context.Context, Prompt) (string, error)) *login {
	return &login{hosts: hosts, ask: ask, dialing: make(chan struct{}, 1)}
}

// reachedHost is a host, with the link to it unless it is this machine.
type reachedHost struct {
	host host.Host
	link Link
	// prompted is whether the login needed the user. With an error, it is set only if that login is spent.
	prompted bool
}

// reach returns a manager's host.
func (l *login) reach(ctx context.Context, config Config) (reachedHost, error) {
	if config.Host == "" {
		machine, err := l.hosts.Local(ctx, config.Shell, string(config.Setup))
		return reachedHost{host: machine}, err
	}
	link, prompted, err := l.logIn(ctx, config)
	if err != nil {
		return reachedHost{prompted: prompted}, err
	}
	machine, err := link.Host(ctx, config.Shell, string(config.Setup))
	if err != nil {
		// An account that has expired lets the user in, and then runs no shell.
		return reachedHost{prompted: prompted && link.Err() != nil}, err
	}
	return reachedHost{host: machine, link: link, prompted: prompted}, nil
}

// logIn returns the link to a manager's host, and makes one only if there is none that lives.
func (l *login) logIn(ctx context.Context, config Config) (_ Link, prompted bool, _ error) {
	select {
	case l.dialing <- struct{}{}:
		defer func() { <-l.dialing }()
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	if err := ctx.Err(); err != nil {
		// A start that was overtaken must not end the link of the one that came after it.
		return nil, false, err
	}
	if l.dialer == nil || l.dialer.Host != config.Host || l.dialer.ConfigFile != config.SSHConfig {
		l.logOut()
		l.dialer = &sshlink.Dialer{Host: config.Host, ConfigFile: config.SSHConfig}
	}
	if link := l.liveLink(); link != nil {
		return link, l.prompted, nil
	}

	var asked atomic.Bool
	l.dialer.Ask = func(ctx context.Context, p sshlink.Prompt) (string, error) {
		asked.Store(true)
		return l.ask(ctx, Prompt{Manager: config.Name, Kind: p.Kind, Message: p.Message, Echo: p.Echo})
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	link, err := l.hosts.Dial(ctx, l.dialer)
	l.prompted = asked.Load()
	if err != nil {
		return nil, l.prompted, err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if ctx.Err() != nil {
		// The manager was stopped meanwhile, and found no link to close.
		link.Close()
	}
	l.link = link
	return link, l.prompted, nil
}

func (l *login) liveLink() Link {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.link == nil || l.link.Err() != nil {
		return nil
	}
	return l.link
}

func (l *login) logOut() {
	l.mu.Lock()
	link := l.link
	l.link = nil
	l.mu.Unlock()
	if link != nil {
		link.Close()
	}
}
