package sharedlogin

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/sshlink"
)

// Mode says whether a user may log in, where it finds no login to share.
type Mode int

const (
	// Always is for a request that acts.
	Always Mode = iota
	// UnlessRefused does not log in after a logout, nor after a login that was refused to another process.
	UnlessRefused
	// OnlyJoin never logs in.
	OnlyJoin
)

// Want is a manager's wish for its login.
type Want struct {
	Manager string
	Mode    Mode
	// Keep is how long the login is to outlast this use. It is nil for the default.
	Keep *time.Duration
	// Ask puts a question to the user. If it fails, the question goes to the next process that waits for the login.
	Ask func(context.Context, sshlink.Prompt) (string, error)
}

// Login is a link that Open has found or made.
type Login struct {
	Link
	// Prompted is whether the login has asked a question, in any process. It is set even if Open fails.
	Prompted bool
	// Found is whether it was there before. Such a link may have died unnoticed, as while the laptop slept.
	Found bool
}

// User is one manager's use of the login that its route leads to. It lasts from the first Open to Close, also while
// the link is down.
type User struct {
	Route  Route
	logins *Logins
	// dialer is for a login that is not shared. It remembers the keys that were unlocked.
	dialer *sshlink.Dialer

	mu     sync.Mutex
	closed bool
	holder *attachment
	login  Login
}

// NewUser starts nothing.
func (l *Logins) NewUser(route Route) *User {
	return &User{Route: route, logins: l, dialer: route.absolute().dialer()}
}

func errNoLogin(hostName string) error {
	return fault.New(fault.Auth, `you are not logged in to %s; run "slipway login" or start the manager`, hostName)
}

// Open returns the route's login, and makes one only if there is none that lives. Calls must not overlap.
func (u *User) Open(ctx context.Context, want Want) (Login, error) {
	u.mu.Lock()
	holder, login := u.holder, u.login
	u.mu.Unlock()
	switch isLive := login.Link != nil && login.Err() == nil; {
	case isLive && holder == nil:
		login.Found = true
		return login, nil
	case isLive:
		// The holder must hear of a new Keep.
		return u.openAt(ctx, holder, want)
	case u.logins.Start == nil:
		return u.openAlone(ctx, want)
	}
	return u.openShared(ctx, holder, want)
}

// openShared is given the holder that was used last, if any.
func (u *User) openShared(ctx context.Context, holder *attachment, want Want) (Login, error) {
	destination, err := u.dialer.Destination(ctx)
	if ctx.Err() != nil {
		return Login{}, ctx.Err()
	}
	if err != nil {
		return Login{}, err
	}
	loggedOut := (holder != nil && holder.loggedOut.Load() && !u.MayResume()) || u.logins.hasLoggedOut(destination)
	if loggedOut && want.Mode == UnlessRefused {
		want.Mode = OnlyJoin
	}
	for tries := 1; ; tries++ {
		if holder == nil || holder.ctx.Err() != nil || holder.destination != destination {
			holder, err = u.logins.attach(ctx, u.Route.Host, destination, want.Mode != OnlyJoin)
		}
		switch {
		case ctx.Err() != nil && err != nil:
			return Login{}, ctx.Err()
		case errors.Is(err, errNoHolder):
			return Login{}, errNoLogin(u.Route.Host)
		case err != nil:
			slog.Warn("this process cannot share its login", "host", u.Route.Host, "error", err)
			return u.openAlone(ctx, want)
		}
		login, err := u.openAt(ctx, holder, want)
		if err == nil {
			u.logins.endLogout(destination)
			return login, nil
		}
		// If the holder was killed before it had asked anything, the user need not notice.
		wasKilled := holder.ctx.Err() != nil && !holder.loggedOut.Load()
		if !wasKilled || login.Prompted || tries == 2 || ctx.Err() != nil || u.isClosed() {
			return login, err
		}
	}
}

func (u *User) openAt(ctx context.Context, holder *attachment, want Want) (Login, error) {
	u.use(holder, Login{})
	login, err := holder.open(ctx, u.Route.absolute(), want)
	u.use(holder, login)
	return login, err
}

func (u *User) openAlone(ctx context.Context, want Want) (Login, error) {
	if want.Mode == OnlyJoin {
		return Login{}, errNoLogin(u.Route.Host)
	}
	var prompted atomic.Bool
	u.dialer.Ask = func(ctx context.Context, prompt sshlink.Prompt) (string, error) {
		prompted.Store(true)
		return want.Ask(ctx, prompt)
	}
	link, err := u.logins.Dial(ctx, u.dialer)
	if err != nil {
		return Login{Prompted: prompted.Load()}, err
	}
	login := Login{Link: link, Prompted: prompted.Load()}
	u.use(nil, login)
	return login, nil
}

// use puts a holder and a login in the place of the earlier ones. After Close, it lets them go at once.
func (u *User) use(holder *attachment, login Login) {
	u.mu.Lock()
	before, closed := u.holder, u.closed
	if holder != before || login.Link != nil {
		u.holder, u.login = holder, login
	}
	u.mu.Unlock()
	if before != nil && before != holder {
		before.leave()
	}
	if closed {
		u.Close()
	}
}

func (u *User) isClosed() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.closed
}

// Close ends this use, and all that it has running on the host. If that ends the login, it has ended on return.
func (u *User) Close() {
	u.mu.Lock()
	holder, link := u.holder, u.login.Link
	u.closed, u.holder, u.login = true, nil, Login{}
	u.mu.Unlock()
	if holder != nil {
		holder.leave()
	} else if link != nil {
		link.Close()
	}
}
