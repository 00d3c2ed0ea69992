package managers

import (
	"time"

	"slipway/definitions/fault"
)

// phase is where a manager is in its life.
//
//	from        event                                       to
//	any         wanted, unless it runs with those settings  starting (from failed, only if mayStart)
//	starting    the host is reached                         connected
//	starting    that fails                                  failed
//	starting    it prompts, and nobody waits for it         idle, or failed if jobs are live
//	connected   the link dies                               failed
//	failed      retryIn has passed                          starting
//	any         the user stops it                           paused
//	any         the user logs out                           failed, as if the login had been refused
type phase int

const (
	idle phase = iota
	starting
	connected
	failed
	paused
)

// Occasion is why a manager is wanted, which decides whether a start that failed is tried again.
type Occasion int

const (
	// InPassing is for monitoring, and for requests that only look, which editors make on a timer.
	InPassing Occasion = iota
	// OnRequest is for a request that acts.
	OnRequest
	// ByName is for manager/start.
	ByName
	// rejoining is for a manager that waits for the user, and finds that another process has logged in.
	rejoining
	// adding is for manager/add, which asks the host of a manager that is not stored yet.
	adding
)

// acts reports whether the user has asked for something to be done.
func (why Occasion) acts() bool { return why == OnRequest || why == ByName || why == adding }

const (
	// A lost link is tried again after firstRetry. The pause after a failed start doubles from shortestPause.
	firstRetry    = 250 * time.Millisecond
	shortestPause = 500 * time.Millisecond
	longestPause  = 30 * time.Second
	// The requests of a piped file arrive within requestBurst, and share one refused login.
	requestBurst = 2 * time.Second
)

// life is the state of one manager. Its methods are pure: the owner does what they decide.
type life struct {
	phase phase
	// config is that of the last start.
	config Config
	// pause is how long monitoring waits, once the last start has failed, before the next.
	pause time.Duration
	// reconnect is whether to log in again even with no live job.
	reconnect bool

	// The rest describes the phase failed.
	err      error
	failedAt time.Time
	// refused is whether trying again could lock the account, or pester the user.
	refused bool
}

// mayStart reports whether wanting the manager with the given settings calls for a new start.
func (l life) mayStart(config Config, why Occasion, now time.Time) bool {
	switch {
	case l.phase == idle || l.phase == paused || !l.config.equal(config):
		return true
	case l.phase != failed:
		return false
	case why == ByName || config.Host == "":
		return true
	case why == OnRequest:
		return !l.refused || now.Sub(l.failedAt) > requestBurst
	}
	return !l.refused && now.Sub(l.failedAt) >= l.pause
}

func (l life) start(config Config) life {
	return life{
		phase:     starting,
		config:    config,
		pause:     min(max(2*l.pause, shortestPause), longestPause),
		reconnect: l.reconnect && l.config.Host == config.Host,
	}
}

func (l life) succeed() life { return life{phase: connected, config: l.config} }

// fail ends a start. prompted is whether the login had asked the user something.
func (l life) fail(err error, prompted bool, now time.Time) life {
	l.phase, l.err, l.failedAt = failed, err, now
	l.refused = prompted || fault.Is(err, fault.Auth)
	return l
}

// loseLink ends a connection. If its login needed the user, it is repeated only for the sake of live jobs.
func (l life) loseLink(err error, prompted bool, now time.Time) life {
	if fault.Is(err, fault.Auth) {
		// Only a logout ends a link so.
		return l.logOut(l.config, err)
	}
	l.pause, l.reconnect = firstRetry, !prompted
	return l.fail(err, false, now)
}

// withdraw ends a start whose prompt nobody wants. Monitoring must not bring that prompt back, but a request that acts
// may at once.
func (l life) withdraw(err error, hasJobs bool) life {
	if !hasJobs {
		return life{}
	}
	return l.fail(err, true, time.Time{})
}

func (life) stop() life { return life{phase: paused} }

// logOut leaves a manager that only a request that acts will start, however soon that comes.
func (life) logOut(config Config, err error) life {
	return life{phase: failed, config: config, err: err, refused: true}
}

// awaitsUser reports whether the manager will not log in by itself, and so is glad of a login by another process.
func (l life) awaitsUser() bool { return l.phase == failed && l.refused && l.config.Host != "" }

// retryIn says when to log in again unasked. That is done only while the host is merely out of reach.
func (l life) retryIn(hasJobs bool, now time.Time) (delay time.Duration, retry bool) {
	if l.phase != failed || l.config.Host == "" || l.refused || !fault.Is(l.err, fault.Unreachable) {
		return 0, false
	}
	return max(l.failedAt.Add(l.pause).Sub(now), firstRetry), hasJobs || l.reconnect
}

// shownError is err as clients see it. They tell by the kind auth that the manager waits for the user.
func (l life) shownError() error {
	if l.refused && !fault.Is(l.err, fault.Auth) {
		return fault.New(fault.Auth, "%v\nthe login needs your answers, so it is not tried again by itself", l.err)
	}
	return l.err
}
