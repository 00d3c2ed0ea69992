package sharedlogin

import (
	"context"
	"errors"
	"slices"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/sshlink"
)

// attempt is a login that is under way. All who want the login meanwhile wait for this one. Its questions go to the
// first of them, and to the next if that one cannot answer or goes away. holder.mu guards its fields.
type attempt struct {
	giveUp  context.CancelFunc
	waiters []*waiter
	// asked is the waiter that has a question now, or nil.
	asked    *waiter
	prompted bool
	// abandoned is whether it failed for want of somebody to answer, or to wait.
	abandoned bool

	// done closes once link or err is set.
	done chan struct{}
	link *heldLink
	err  error
}

// waiter is a call of openMethod.
type waiter struct {
	*call
	// declined is whether it has failed to answer a question.
	declined bool
}

// open serves openMethod.
func (h *holder) open(c *call) reply {
	w := &waiter{call: c}
	for {
		a, immediate := h.join(w)
		if a == nil {
			return immediate
		}
		select {
		case <-c.ctx.Done():
			h.stopWaiting(a, w)
			return reply{Error: failureOf(c.ctx.Err())}
		case <-a.done:
		}
		h.mu.Lock()
		cameTooLate, prompted := a.abandoned && !w.declined, a.prompted
		h.mu.Unlock()
		if a.err == nil {
			return reply{Link: a.link.number, Prompted: prompted}
		}
		if !cameTooLate {
			return reply{Error: failureOf(a.err), Prompted: prompted}
		}
	}
}

// join returns the attempt that a waiter is to wait for, which it may have begun, or else the reply.
func (h *holder) join(w *waiter) (*attempt, reply) {
	h.mu.Lock()
	defer h.mu.Unlock()
	wish := w.request.Open
	w.user.wish = wish
	if h.dialers[wish.Route] == nil {
		h.dialers[wish.Route] = wish.Route.dialer()
	}
	switch link := h.liveLink(); {
	case h.ending:
		return nil, reply{Error: failureOf(errHolderEnded(wish.Route.Host))}
	case link != nil:
		return nil, reply{Link: link.number, Prompted: link.prompted, Found: true}
	case wish.Mode == OnlyJoin:
		return nil, reply{Error: failureOf(errNoLogin(wish.Route.Host))}
	case h.attempt != nil:
	case wish.Mode == UnlessRefused && w.user.refusal != nil:
		return nil, reply{Error: failureOf(w.user.refusal), Prompted: true}
	default:
		h.beginAttempt(wish)
	}
	h.attempt.waiters = append(h.attempt.waiters, w)
	if asked := h.attempt.asked; asked != nil {
		w.tellOf(asked)
	}
	return h.attempt, reply{}
}

// tellOf says which other process the waiter waits for.
func (w *waiter) tellOf(asked *waiter) {
	if pid := asked.request.Open.PID; pid != w.request.Open.PID {
		go w.reply(reply{Asking: pid})
	}
}

func (h *holder) stopWaiting(a *attempt, w *waiter) {
	h.mu.Lock()
	defer h.mu.Unlock()
	a.waiters = slices.DeleteFunc(a.waiters, func(other *waiter) bool { return other == w })
	if len(a.waiters) == 0 {
		a.abandoned = true
		a.giveUp()
	}
}

// beginAttempt runs under the lock.
func (h *holder) beginAttempt(wish opening) {
	ctx, cancel := context.WithCancel(context.Background())
	a := &attempt{giveUp: cancel, done: make(chan struct{})}
	h.attempt = a
	dialer := h.dialers[wish.Route]
	dialer.Ask = func(_ context.Context, prompt sshlink.Prompt) (string, error) { return h.ask(ctx, a, prompt) }
	go func() {
		defer close(a.done)
		defer cancel()
		done := h.adopt(wish.Variables, wish.Folder)
		link, err := h.dial(ctx, dialer)
		done()
		if err == nil && h.isEnding() {
			link.Close()
		}
		h.change(func() { h.finishAttempt(a, link, err) })
	}()
}

// finishAttempt runs under the lock.
func (h *holder) finishAttempt(a *attempt, link Link, err error) {
	h.attempt, a.err = nil, err
	var refusal error
	switch {
	case err == nil:
		a.link = newHeldLink(link, h.link, a.prompted)
		h.link = a.link
		h.everPrompted = h.everPrompted || a.prompted
		go h.announceLoss(a.link)
		if h.ending {
			go link.Close()
		}
	case a.abandoned:
		return
	case a.prompted || fault.Is(err, fault.Auth):
		// If each user tried once more by itself, a few editors could lock the account.
		refusal = err
	}
	for u := range h.users {
		u.refusal = refusal
	}
}

var errNobodyAnswers = errors.New("no process has answered")

// ask puts a question to the waiters in turn. A waiter's question ends with its call.
func (h *holder) ask(ctx context.Context, a *attempt, prompt sshlink.Prompt) (string, error) {
	for {
		w := h.nextToAsk(a)
		if w == nil {
			return "", errNobodyAnswers
		}
		answers := make(chan answer, 1)
		go func() {
			w.reply(reply{Prompt: &prompt})
			// A waiter that has gone gives no answer.
			got, _ := decode[answer](w.channel)
			answers <- got
		}()
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case got := <-answers:
			h.mu.Lock()
			a.asked, w.declined = nil, !got.Given
			h.mu.Unlock()
			if got.Given {
				return got.Text, nil
			}
		}
	}
}

func (h *holder) nextToAsk(a *attempt) *waiter {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.attempt != a || a.abandoned {
		return nil
	}
	a.prompted = true
	i := slices.IndexFunc(a.waiters, func(w *waiter) bool { return !w.declined })
	if i < 0 {
		a.abandoned = true
		return nil
	}
	a.asked = a.waiters[i]
	for _, w := range a.waiters {
		w.tellOf(a.asked)
	}
	return a.asked
}
