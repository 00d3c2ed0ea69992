// Package remote is a host at the other end of an SSH link, with nothing installed
// there. It keeps a few shells open and frames their replies. A link that dies
// stays dead: whoever wants the host again makes a new one.
//
// Each session has a goroutine that waits for its end, and each request one that
// writes it and reads its reply. All end with the link.
package remote

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/sshlink"
)

// Link is one login, and the sessions on it.
type Link struct {
	name  string
	login *sshlink.Link
	// ctx ends with the link, and its cause is the link's error.
	ctx  context.Context
	fail context.CancelCauseFunc
	// hasWorked is whether the account's profile has ever been read.
	hasWorked atomic.Bool
	pool
}

// Open logs in. ctx bounds only that.
func Open(ctx context.Context, dialer *sshlink.Dialer) (*Link, error) {
	login, err := dialer.Dial(ctx)
	if err != nil {
		return nil, err
	}
	l := &Link{name: dialer.Host, login: login, pool: pool{limit: maxSessions, changed: make(chan struct{})}}
	if login.Shared() {
		l.spared = spareShells
	}
	l.ctx, l.fail = context.WithCancelCause(context.Background())
	go func() {
		select {
		case <-login.Done():
			l.fail(login.Err())
		case <-l.Done():
			_ = login.Close()
		}
	}()
	l.change(func() {
		for range warmShells {
			l.addShell()
		}
	})
	return l, nil
}

// Done is closed when the link has died or been closed.
func (l *Link) Done() <-chan struct{} { return l.ctx.Done() }

// Err is nil while the link lives.
func (l *Link) Err() error {
	// An error from the login may be on its way to a caller before Done has closed.
	if err := l.login.Err(); err != nil {
		l.fail(err)
	}
	return context.Cause(l.ctx)
}

// Close logs out, which ends all that the link has started but detached commands.
func (l *Link) Close() {
	_ = l.login.Close()
	l.fail(l.login.Err())
}

// earlyEnd returns the error for a session that ended before it answered, and had printed output.
// It waits a moment, since a dead link shows only after its sessions have ended.
func (l *Link) earlyEnd(output string) error {
	select {
	case <-l.Done():
		return l.Err()
	case <-time.After(200 * time.Millisecond):
	}
	output = strings.TrimSpace(output)
	if output != "" {
		output = ": " + output
	}
	return fault.New(fault.Unreachable,
		"the shell on %s ended before it answered%s; see whether \"ssh %[1]s sh -c id\" works", l.name, output)
}
