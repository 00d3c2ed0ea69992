package remote

import (
	"context"
	"slices"

	"slipway/definitions/fault"
)

// use is what a session is wanted for.
type use int

const (
	// These two are served by the shells that are kept open.
	forFiles use = iota
	forCommand
	// forProfile is a private session for the few seconds that the account's profile takes.
	forProfile
	// forStream is one that ends by itself, as a sync or a build does.
	forStream
	// forConversation is one that may be open for days, as a terminal or a hub is.
	forConversation
	uses
)

// claim is a request for a shell, or for the place of a private session. Claims are settled in their order, so that a
// busy process cannot keep another waiting. pool.mu guards the fields.
type claim struct {
	use     use
	settled bool
	shell   *worker
	refusal error
}

// claim waits for its turn. The caller must release the shell, or free the private session's place.
func (l *Link) claim(ctx context.Context, purpose use) (*claim, error) {
	c := &claim{use: purpose}
	l.change(func() { l.claims = append(l.claims, c) })
	err := l.waitUntil(ctx, func() bool { return c.settled })
	if err == nil {
		return c, c.refusal
	}
	l.change(func() { l.claims = slices.DeleteFunc(l.claims, func(other *claim) bool { return other == c }) })
	switch {
	case c.shell != nil:
		l.release(c.shell)
	case c.settled && c.refusal == nil:
		l.freePrivate(purpose)
	}
	return &claim{}, err
}

// settle settles the claims that it can, and reports whether to open a shell.
func (p *pool) settle(hostName string) (addShell bool) {
	// earlierWaits is whether a claim has its turn, and waits only for a shell to fall idle.
	var earlierWaits, privateWaits, shellTaken bool
	for _, c := range p.claims {
		var hasTurn bool
		if c.use == forFiles || c.use == forCommand {
			// File requests that follow each other closely would keep the only shell for ever.
			hasTurn = p.giveShell(c, !earlierWaits || p.shellLimit() > 1)
			shellTaken = shellTaken || c.settled
			addShell = addShell || (hasTurn && !c.settled)
		} else {
			hasTurn = p.givePlace(c, hostName)
			privateWaits = privateWaits || !c.settled
		}
		earlierWaits = earlierWaits || (hasTurn && !c.settled && c.use != forFiles)
	}
	p.claims = slices.DeleteFunc(p.claims, func(c *claim) bool { return c.settled })
	wantsSpare := shellTaken && !privateWaits && p.idle() == nil && len(p.shells) < warmShells
	return (addShell || wantsSpare) && p.opening == 0 && p.sessions < p.limit && len(p.shells) < p.shellLimit()
}

// giveShell reports false if others of the claim's use have all the shells that it may have.
// mayQueue lets a file request join those that are under way.
func (p *pool) giveShell(c *claim, mayQueue bool) (hasTurn bool) {
	shared := c.use == forFiles
	var alike []*worker
	for _, w := range p.shells {
		if w.users > 0 && w.shared == shared {
			alike = append(alike, w)
		}
	}
	flowing := slices.IndexFunc(alike, func(w *worker) bool { return !w.isStuck() })
	switch {
	case !shared && len(alike) >= max(p.shellLimit()-1, 1):
		return false
	case shared && mayQueue && flowing >= 0:
		c.shell = alike[flowing]
	case shared && mayQueue && len(alike) >= 2:
		c.shell = alike[len(alike)-1]
	default:
		c.shell = p.idle()
	}
	if c.shell != nil {
		c.shell.users++
		c.shell.shared, c.settled = shared, true
	}
	return true
}

// givePlace reports false if the claim must wait for a private session to end.
// A conversation too many is refused instead, since none may end for days.
func (p *pool) givePlace(c *claim, hostName string) (hasTurn bool) {
	conversations := max(p.limit-warmShells, p.limit/2)
	full := p.allPrivate() >= min(conversations+1, max(p.limit-1, 1))
	idle := p.idle()
	switch {
	case c.use == forConversation && p.private[c.use] >= conversations:
		c.settled = true
		c.refusal = fault.New(fault.Limit,
			"the login to %s has no session left: it allows %d interactive jobs, debug sessions and forwards, "+
				"in all Slipway processes together; end one first", hostName, conversations)
	// Conversations must not keep a sync waiting, nor builds a new process.
	case full && (c.use == forConversation || p.private[c.use] > 0):
		return false
	case p.sessions < p.limit:
		p.sessions++
		p.private[c.use]++
		c.settled = true
	case idle != nil && p.sessions == len(p.shells)+p.opening+p.allPrivate():
		// No other session is about to end, so a shell must make room.
		p.drop(idle)
	}
	return true
}
