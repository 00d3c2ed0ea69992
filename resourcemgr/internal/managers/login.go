package managers

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/sharedlogin"
	"slipway/resourcemgr/internal/sshlink"
)

// loginTimeout is long enough to fetch a token from another room.
const loginTimeout = 10 * time.Minute

// PromptKind says what a Prompt asks for.
type PromptKind string

// Choices lists the kinds.
func (PromptKind) Choices() []string {
	return []string{"password", "passphrase", "challenge", "hostKey"}
}

// Prompt is a question that a login has for the user.
type Prompt struct {
	Manager string     `json:"manager"`
	Kind    PromptKind `json:"kind" jsonschema:"A challenge is a question such as for a one-time code. The answer yes accepts a hostKey."`
	Message string     `json:"message" jsonschema:"It names the hop that asks."`
	Echo    bool       `json:"echo" jsonschema:"The answer is no secret, and may be shown as it is typed."`
}

// asker puts a question of a login to the user.
type asker func(context.Context, Prompt) (answer string, err error)

// Link is one SSH login.
type Link = sharedlogin.Link

// Hosts is how managers reach their hosts.
type Hosts interface {
	Local(ctx context.Context, shell, setup string) (host.Host, error)
	// Dial makes a login that is not shared with other processes.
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
	return sharedlogin.DialSSH(ctx, dialer)
}

// login is a manager's way to its host. It outlasts changes of the other settings, which so cost no second login.
type login struct {
	hosts  Hosts
	logins *sharedlogin.Logins

	// Whoever has put something into dialing may log in.
	dialing chan struct{}

	mu   sync.Mutex
	user *sharedlogin.User
}

func newLogin(hosts Hosts, logins *sharedlogin.Logins) *login {
	return &login{hosts: hosts, logins: logins, dialing: make(chan struct{}, 1)}
}

// reachedHost is a host, with the link to it unless it is this machine.
type reachedHost struct {
	host host.Host
	link Link
	// prompted is whether the login needed the user. With an error, it is set only if that login is spent.
	prompted bool
}

// reach returns a manager's host.
func (l *login) reach(ctx context.Context, config Config, why Occasion, ask asker) (reachedHost, error) {
	if config.Host == "" {
		machine, err := l.hosts.Local(ctx, config.Shell, string(config.Setup))
		return reachedHost{host: machine}, err
	}
	for tries := 1; ; tries++ {
		opened, err := l.logIn(ctx, config, why, ask)
		if err != nil {
			return reachedHost{prompted: opened.Prompted}, err
		}
		hostOf := opened.Recall
		if why.acts() {
			hostOf = opened.Host
		}
		machine, err := hostOf(ctx, config.Shell, string(config.Setup))
		if err == nil {
			return reachedHost{host: machine, link: opened.Link, prompted: opened.Prompted}, nil
		}
		// A kept login that turns out to be dead must not fail a request that would have worked without it.
		wasDead := opened.Found && fault.Is(opened.Err(), fault.Unreachable)
		if !wasDead || tries == 2 {
			// An account that has expired lets the user in, and then runs no shell.
			return reachedHost{prompted: opened.Prompted && opened.Err() != nil}, err
		}
	}
}

// logIn returns the login to a manager's host, and makes one only if no process has one that lives.
func (l *login) logIn(ctx context.Context, config Config, why Occasion, ask asker) (sharedlogin.Login, error) {
	select {
	case l.dialing <- struct{}{}:
		defer func() { <-l.dialing }()
	case <-ctx.Done():
		return sharedlogin.Login{}, ctx.Err()
	}
	user, err := l.userFor(ctx, config.route())
	if err != nil {
		return sharedlogin.Login{}, err
	}
	var unanswered atomic.Bool
	want := sharedlogin.Want{
		Manager: config.Name,
		Keep:    (*time.Duration)(config.KeepLogin),
		Ask: func(ctx context.Context, p sshlink.Prompt) (string, error) {
			answer, err := ask(ctx, Prompt{Manager: config.Name, Kind: PromptKind(p.Kind), Message: p.Message, Echo: p.Echo})
			unanswered.Store(err != nil)
			return answer, err
		},
	}
	switch why {
	case InPassing:
		want.Mode = sharedlogin.UnlessRefused
	case rejoining:
		want.Mode = sharedlogin.OnlyJoin
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	opened, err := user.Open(ctx, want)
	switch {
	case errors.Is(err, context.DeadlineExceeded) && fault.Is(err, fault.Internal):
		err = fault.New(fault.Unreachable, "gave up waiting for the login to %s: %w", config.Host, err)
	case unanswered.Load() && fault.Is(err, fault.Auth) && why == adding:
		err = fault.New(fault.Auth, "%w; add the manager in a terminal, or from an editor", err)
	case unanswered.Load() && fault.Is(err, fault.Auth):
		err = fault.New(fault.Auth, `%w; run "slipway login %s" in a terminal, or log in from an editor`,
			err, config.Name)
	}
	return opened, err
}

// userFor returns the manager's use of a route's login, and ends its use of any other.
func (l *login) userFor(ctx context.Context, route sharedlogin.Route) (*sharedlogin.User, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := ctx.Err(); err != nil {
		// A start that was overtaken must not end the link of the one that came after it, nor outlast a stop.
		return nil, err
	}
	if l.user != nil && l.user.Route != route {
		l.user.Close()
		l.user = nil
	}
	if l.user == nil {
		l.user = l.logins.NewUser(route)
	}
	return l.user, nil
}

func (l *login) mayResume() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.user != nil && l.user.MayResume()
}

// release ends the manager's use of its login, which other processes may go on using.
func (l *login) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.user != nil {
		l.user.Close()
		l.user = nil
	}
}
