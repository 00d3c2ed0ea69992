package remote

import (
	"context"
	"slices"
	"sync"
	"time"

	"slipway/definitions/fault"
)

const (
	// maxSessions is sshd's default. A server that allows fewer shows it by refusing one.
	maxSessions = 10
	maxShells   = 8
	// spareShells are left unopened in a ControlMaster, so that the user's own ssh still gets sessions there.
	spareShells = 3
	// warmShells are opened ahead of need: for files, for the inbox, for a command, and one to spare.
	warmShells = 4
	// stuckAfter is how long a file request may take before later ones go to another shell.
	stuckAfter = time.Second
	// sessionLinger is how long after a session's end a refusal may still be due to it.
	sessionLinger = 30 * time.Second
)

// pool shares out a link's sessions, among all processes that use the login. A command has a shell to itself. File
// requests queue up in one, without waiting for each other's replies, and always have one left for them. A stream or a
// terminal has a private session, which is not reused. claims.go decides whose turn it is.
type pool struct {
	mu sync.Mutex
	// changed closes, and is replaced, when waiting may be over.
	changed chan struct{}
	shells  []*worker
	// sessions counts all that the server may be counting, and limit is what it allows.
	sessions, limit int
	// spared is how many of maxShells are not to be opened.
	spared int
	// opening counts the shells that are on their way.
	opening int
	// private counts the private sessions of each use.
	private [uses]int
	// claims are those that wait, oldest first.
	claims []*claim
	// folderWaits counts the shells that wait for a file to appear.
	folderWaits int
	// lastEnd is when a session that had got to run its script last ended.
	lastEnd time.Time
}

// change runs edit under the lock, settles the claims that can be settled then, and wakes those who wait.
func (l *Link) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	if len(l.claims) > 0 && l.Err() == nil {
		if wantsShell := l.settle(l.name); wantsShell {
			l.addShell()
		}
	}
	close(l.changed)
	l.changed = make(chan struct{})
}

// waitUntil calls try, under the lock, until it succeeds.
func (l *Link) waitUntil(ctx context.Context, try func() bool) error {
	for {
		l.mu.Lock()
		done := l.Err() == nil && try()
		changed := l.changed
		l.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.Done():
			return l.Err()
		case <-changed:
		}
	}
}

// shellLimit is the number of shells that there may be.
func (p *pool) shellLimit() int { return min(p.limit-p.allPrivate(), maxShells-p.spared) }

func (p *pool) allPrivate() (count int) {
	for _, sessions := range p.private {
		count += sessions
	}
	return count
}

func (p *pool) idle() *worker {
	if i := slices.IndexFunc(p.shells, func(w *worker) bool { return w.users == 0 }); i >= 0 {
		return p.shells[i]
	}
	return nil
}

// acquire returns a shell for files or for a command, which the caller must release.
func (l *Link) acquire(ctx context.Context, purpose use) (*worker, error) {
	c, err := l.claim(ctx, purpose)
	return c.shell, err
}

// release puts a shell last in line, since it takes a moment to get ready again.
func (l *Link) release(w *worker) {
	l.change(func() {
		w.users--
		if i := slices.Index(l.shells, w); i >= 0 {
			l.shells = append(slices.Delete(l.shells, i, i+1), w)
		}
	})
}

// discard ends a shell, and all that it is running.
func (l *Link) discard(w *worker) { l.change(func() { l.drop(w) }) }

func (p *pool) drop(w *worker) {
	p.shells = slices.DeleteFunc(p.shells, func(other *worker) bool { return other == w })
	w.close()
}

// addShell opens a shell in the background. It runs under the lock.
func (l *Link) addShell() {
	keepalives := l.opening == 0 &&
		!slices.ContainsFunc(l.shells, func(w *worker) bool { return w.sendsKeepalives })
	l.sessions++
	l.opening++
	go func() {
		w, err := l.openWorker(keepalives, func() { l.change(func() { l.sessions-- }) })
		l.change(func() {
			l.opening--
			if err == nil {
				l.shells = append(l.shells, w)
			} else {
				l.noteRefusal(err)
			}
		})
		if err == nil {
			<-w.ended
			l.discard(w)
		}
	}()
}

// noteRefusal makes do, for a while, with the sessions that there are. Only a server that
// grants none ends the link. It runs under the lock.
func (l *Link) noteRefusal(err error) {
	if l.sessions == 0 && time.Since(l.lastEnd) > sessionLinger {
		l.fail(err)
	}
	l.limit = max(min(l.sessions, l.limit-1), 1)
	// The user's own sessions count too, if the link goes through a ControlMaster.
	time.AfterFunc(time.Minute, func() { l.change(func() { l.limit = maxSessions }) })
}

// startPrivate runs a script in a session of its own.
func (l *Link) startPrivate(ctx context.Context, script string, options sessionOptions) (*channel, error) {
	for {
		if _, err := l.claim(ctx, options.use); err != nil {
			return nil, err
		}
		type outcome struct {
			channel *channel
			err     error
		}
		started := make(chan outcome)
		go func() {
			c, err := l.start(script, options, func() { l.freePrivate(options.use) })
			select {
			case started <- outcome{c, err}:
			case <-ctx.Done():
				if err == nil {
					c.close()
				}
			}
		}()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case result := <-started:
			if !fault.Is(result.err, fault.Limit) {
				return result.channel, result.err
			}
			l.change(func() { l.noteRefusal(result.err) })
		}
	}
}

// freePrivate gives back the place of a private session.
func (l *Link) freePrivate(purpose use) {
	l.change(func() {
		l.sessions--
		l.private[purpose]--
	})
}
