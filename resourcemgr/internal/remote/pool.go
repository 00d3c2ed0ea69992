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

// pool shares out a link's sessions. A command has a shell to itself. File requests
// queue up in one, without waiting for each other's replies, and always have one
// left for them. A stream or a terminal has a private session, which is not reused.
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
	// private counts the private sessions, and waitingForPrivate the callers that wait for one.
	private, waitingForPrivate int
	// lastEnd is when a session that had got to run its script last ended.
	lastEnd time.Time
}

// change runs edit under the lock, and wakes those who wait.
func (p *pool) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	close(p.changed)
	p.changed = make(chan struct{})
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
func (p *pool) shellLimit() int { return min(p.limit-p.private, maxShells-p.spared) }

func (p *pool) idle() *worker {
	if i := slices.IndexFunc(p.shells, func(w *worker) bool { return w.users == 0 }); i >= 0 {
		return p.shells[i]
	}
	return nil
}

// pick returns a shell for a request, or else whether a new one would do.
func (p *pool) pick(shared bool) (chosen *worker, wantsNew bool) {
	var taken int
	for _, w := range p.shells {
		switch {
		case w.users == 0:
		case w.shared && shared && !w.isStuck():
			return w, false
		case w.shared == shared:
			taken++
			chosen = w
		}
	}
	switch {
	case shared && taken >= 2:
		return chosen, false
	case !shared && taken >= max(p.shellLimit()-1, 1):
		return nil, false
	}
	return p.idle(), true
}

// acquire returns a shell, which the caller must release. shared is for file requests.
func (l *Link) acquire(ctx context.Context, shared bool) (chosen *worker, err error) {
	err = l.waitUntil(ctx, func() bool {
		var wantsNew bool
		chosen, wantsNew = l.pick(shared)
		if chosen != nil {
			chosen.users++
			chosen.shared = shared
			wantsNew = l.idle() == nil && len(l.shells) < warmShells && l.waitingForPrivate == 0
		}
		if wantsNew && l.opening == 0 && l.sessions < l.limit && len(l.shells) < l.shellLimit() {
			l.addShell()
		}
		return chosen != nil
	})
	return chosen, err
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

// startPrivate runs a script in a session of its own. A stream waits for its turn,
// but a terminal may be open for days, so one too many is refused.
func (l *Link) startPrivate(ctx context.Context, script string, options sessionOptions) (*channel, error) {
	for {
		if err := l.reservePrivate(ctx, options.terminal); err != nil {
			return nil, err
		}
		type outcome struct {
			channel *channel
			err     error
		}
		started := make(chan outcome)
		go func() {
			c, err := l.start(script, options, l.freePrivate)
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

// reservePrivate takes a place for a private session, which freePrivate gives back.
func (l *Link) reservePrivate(ctx context.Context, terminal bool) error {
	l.change(func() { l.waitingForPrivate++ })
	defer l.change(func() { l.waitingForPrivate-- })
	var refusal error
	err := l.waitUntil(ctx, func() bool {
		most := l.limit - warmShells
		if !terminal {
			// Terminals alone must not keep a sync waiting.
			most++
		}
		full := l.private >= max(most, 1)
		idle := l.idle()
		switch {
		case terminal && (full || l.limit == 1):
			refusal = fault.New(fault.Limit,
				"the link to %s has no session left for another terminal; end an interactive job or a build first", l.name)
			return true
		case full:
		case l.sessions < l.limit:
			l.sessions++
			l.private++
			return true
		case idle != nil && l.sessions == len(l.shells)+l.opening+l.private:
			// No other session is about to end, so a shell must make room.
			l.drop(idle)
		}
		return false
	})
	if err != nil {
		return err
	}
	return refusal
}

func (l *Link) freePrivate() {
	l.change(func() {
		l.sessions--
		l.private--
	})
}
