package sharedlogin

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// watchLinger lets a wait on the host run out, since to end it early costs its shell.
	watchLinger = 15 * time.Second
	// takeTimeout is how long a watcher, which may be suspended, has some names to itself.
	takeTimeout = time.Second
	// namesAtOnce keeps a request within an SSH packet.
	namesAtOnce = 500
	// idleWait is how long expected waits for a file to be expected.
	idleWait = time.Second
)

// sharedWatch is the one watch of a folder, for all users. So a dozen of them take one shell, and not a dozen.
// Each name goes to one watcher, and to another only if that one dies or stands still.
type sharedWatch struct {
	// ctx ends with the watch, and its cause is the watch's error.
	ctx context.Context
	end context.CancelCauseFunc

	mu sync.Mutex
	// watchers begins with the oldest, which is the likeliest to stay.
	watchers []*watcher
	// changed closes, and is replaced, at any change to watchers.
	changed chan struct{}
	// lastLeft is when a watcher last went.
	lastLeft time.Time
}

// watcher is a call of watchMethod. sharedWatch.mu guards its fields.
type watcher struct {
	*call
	expects bool
	// busy is whether it has yet to deal with names that it was given.
	busy bool
}

// serveWatch serves watchMethod. The user writes a 1 or a 0 to say whether it expects a file.
func (c *call) serveWatch(machine handle) error {
	me := &watcher{call: c}
	w := machine.link.joinWatch(machine, me)
	defer machine.link.leaveWatch(w, me)
	go func() {
		for word := make([]byte, 1); ; {
			if _, err := c.channel.Read(word); err != nil {
				return
			}
			w.change(func() { me.expects = word[0] == 1 })
		}
	}()
	select {
	case <-c.ctx.Done():
		return nil
	case <-w.ctx.Done():
		return context.Cause(w.ctx)
	}
}

func (l *heldLink) joinWatch(machine handle, me *watcher) *sharedWatch {
	l.mu.Lock()
	defer l.mu.Unlock()
	folder := me.request.Path
	w := l.watches[folder]
	if w == nil || w.ctx.Err() != nil {
		w = &sharedWatch{changed: make(chan struct{})}
		w.ctx, w.end = context.WithCancelCause(context.Background())
		l.watches[folder] = w
		go func() { w.end(machine.Watch(w.ctx, folder, w.expected, w.take)) }()
	}
	w.change(func() { w.watchers = append(w.watchers, me) })
	return w
}

func (l *heldLink) leaveWatch(w *sharedWatch, me *watcher) {
	w.change(func() {
		w.watchers = slices.DeleteFunc(w.watchers, func(other *watcher) bool { return other == me })
		w.lastLeft = time.Now()
	})
	time.AfterFunc(watchLinger, func() {
		// With this lock, nobody joins a watch that is about to end.
		l.mu.Lock()
		defer l.mu.Unlock()
		w.change(func() {
			if len(w.watchers) == 0 && time.Since(w.lastLeft) >= watchLinger {
				w.end(nil)
			}
		})
	})
}

func (w *sharedWatch) change(edit func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	edit()
	close(w.changed)
	w.changed = make(chan struct{})
}

// expected reports whether any watcher expects a file. If none does it waits a while, and so is asked less often.
func (w *sharedWatch) expected() bool {
	timeout := time.After(idleWait)
	for {
		w.mu.Lock()
		expects := slices.ContainsFunc(w.watchers, func(one *watcher) bool { return one.expects })
		changed := w.changed
		w.mu.Unlock()
		if expects {
			return true
		}
		select {
		case <-changed:
		case <-timeout:
			return false
		}
	}
}

func (w *sharedWatch) take(names []string) {
	for part := range slices.Chunk(names, namesAtOnce) {
		w.deliver([]byte(strings.Join(part, "\x00")))
	}
}

// deliver returns once some watcher has dealt with the names, or the watch has ended.
func (w *sharedWatch) deliver(names []byte) {
	pending, delivered := context.WithCancel(w.ctx)
	defer delivered()
	for pending.Err() == nil {
		next, changed := w.reserve()
		if next == nil {
			select {
			case <-changed:
			case <-pending.Done():
			}
			continue
		}
		turn, endTurn := context.WithTimeout(pending, takeTimeout)
		go func() {
			defer endTurn()
			// A watcher that has died stays busy.
			if taken, _ := next.channel.SendRequest(takeRequest, true, names); taken {
				w.change(func() {
					next.busy = false
					delivered()
				})
			}
		}()
		<-turn.Done()
	}
}

// reserve returns a watcher that was not busy and now is, or else a channel that closes when there may be one.
func (w *sharedWatch) reserve() (*watcher, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, one := range w.watchers {
		if !one.busy {
			one.busy = true
			return one, nil
		}
	}
	return nil, w.changed
}
