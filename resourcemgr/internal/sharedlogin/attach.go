package sharedlogin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"slipway/definitions/fault"
	"slipway/resourcemgr/filelock"
)

const (
	// attachTimeout is for a holder, or a process that starts one, that has been stopped.
	attachTimeout = 30 * time.Second
	// leaveTimeout is longer than a link takes to close.
	leaveTimeout = 10 * time.Second
	// mostStarts is how often a process tries to start a holder, before it logs in by itself.
	mostStarts = 3
)

// attachment is a user's connection to a holder. One goroutine reads the holder's notices, until either end hangs up.
type attachment struct {
	conn                  ssh.Conn
	hostName, destination string
	// ctx ends with the connection, and its cause is the error for the links.
	ctx       context.Context
	end       context.CancelCauseFunc
	loggedOut atomic.Bool

	mu    sync.Mutex
	links map[int]*sharedLink
}

var errNoHolder = errors.New("no process holds the login")

func errHolderEnded(hostName string) error {
	return fault.New(fault.Unreachable, "lost the connection to %s: the process that held the login has ended", hostName)
}

// attach finds the holder for a destination, or with mayStart starts one.
func (l *Logins) attach(ctx context.Context, hostName, destination string, mayStart bool) (*attachment, error) {
	tried := map[string]bool{}
	find := func() *attachment {
		for _, c := range l.cards() {
			if c.Destination != destination || c.Protocol != protocol() || tried[c.file] {
				continue
			}
			tried[c.file] = true
			if a, err := c.attach(ctx, hostName, false); err == nil {
				return a
			}
		}
		return nil
	}
	if a := find(); a != nil {
		return a, nil
	}
	if !mayStart {
		return nil, errNoHolder
	}
	if err := os.MkdirAll(l.Folder, 0o700); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	// Without the lock, the worst is a second login.
	if lock, err := filelock.In(l.Folder).Lock(waiting, "start.lock"); err == nil {
		defer lock.Unlock()
	}
	if a := find(); a != nil {
		return a, nil
	}
	// A holder may be killed as it starts, which is no reason for this process never to share its login.
	for tries := 1; ctx.Err() == nil; tries++ {
		a, err := l.startHolder(ctx, hostName, destination)
		if err == nil || tries == mostStarts {
			return a, err
		}
	}
	return nil, ctx.Err()
}

func (l *Logins) startHolder(ctx context.Context, hostName, destination string) (*attachment, error) {
	input, toHolder, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer toHolder.Close()
	fromHolder, output, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer fromHolder.Close()
	if err := errors.Join(l.Start(input, output), input.Close(), output.Close()); err != nil {
		return nil, err
	}
	if err := json.NewEncoder(toHolder).Encode(orders{Folder: l.Folder, Destination: destination}); err != nil {
		return nil, err
	}

	waiting, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	defer context.AfterFunc(waiting, func() { _ = fromHolder.Close() })()
	var greeted greeting
	if err := json.NewDecoder(fromHolder).Decode(&greeted); err != nil {
		return nil, fmt.Errorf("the login's holder did not start: %w", err)
	}
	if greeted.Error != "" {
		return nil, errors.New(greeted.Error)
	}
	c, err := readCard(greeted.Card)
	if err != nil {
		return nil, err
	}
	if c.Protocol != protocol() {
		return nil, errors.New("another version of Slipway has been installed since this one started")
	}
	return c.attach(ctx, hostName, true)
}

func (c *card) attach(ctx context.Context, hostName string, isStarter bool) (*attachment, error) {
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	conn, notices, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	a := &attachment{conn: conn, hostName: hostName, destination: c.Destination, links: map[int]*sharedLink{}}
	a.ctx, a.end = context.WithCancelCause(context.Background())
	go a.readNotices(notices)
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if attached, _, _ := conn.SendRequest(attachRequest, true, encode(isStarter)); !attached {
		_ = conn.Close()
		return nil, errHolderEnded(hostName)
	}
	return a, nil
}

func (a *attachment) readNotices(notices <-chan *ssh.Request) {
	for notice := range notices {
		switch notice.Type {
		case loggedOutNotice:
			a.loggedOut.Store(true)
			a.end(LoggedOut(a.hostName))
		case lostNotice:
			if lost, err := decode[lostLink](bytes.NewReader(notice.Payload)); err == nil {
				a.link(lost.Link).fail(lost.Error.err())
			}
		}
	}
	a.end(errHolderEnded(a.hostName))
}

// broken returns the error for a call that the holder did not finish. That is known once its notices have been read.
func (a *attachment) broken() error {
	_ = a.conn.Close()
	<-a.ctx.Done()
	return context.Cause(a.ctx)
}

// leave hangs up, once the holder has ended the login if this was its last use.
func (a *attachment) leave() {
	a.end(fault.New(fault.Unreachable, "the link to %s is closed: %w", a.hostName, net.ErrClosed))
	defer time.AfterFunc(leaveTimeout, func() { _ = a.conn.Close() }).Stop()
	_, _, _ = a.conn.SendRequest(leaveRequest, true, nil)
	_ = a.conn.Close()
}

// link returns the holder's link of a number. The notice of its loss may come before the reply that names it.
func (a *attachment) link(number int) *sharedLink {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.links[number] == nil {
		l := &sharedLink{holder: a, number: number}
		l.ctx, l.fail = context.WithCancelCause(a.ctx)
		a.links[number] = l
	}
	return a.links[number]
}

// open asks the holder for its login, and answers the questions that come this way.
func (a *attachment) open(ctx context.Context, route Route, want Want) (login Login, err error) {
	wish := opening{
		Route:     route,
		Manager:   want.Manager,
		Mode:      want.Mode,
		Keep:      -1,
		PID:       os.Getpid(),
		Variables: os.Environ(),
	}
	wish.Folder, _ = os.Getwd()
	if want.Keep != nil {
		wish.Keep = *want.Keep
	}
	// This also withdraws a question that is still open when the login has failed.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e, err := a.begin(ctx, openMethod, request{Open: wish})
	if err != nil {
		return login, err
	}
	defer e.close()
	defer context.AfterFunc(ctx, e.close)()
	for toldOf := 0; ; {
		r, err := e.nextReply(ctx)
		switch {
		case err != nil:
			return login, err
		case r.Prompt != nil:
			login.Prompted = true
			go func() {
				text, err := want.Ask(ctx, *r.Prompt)
				_, _ = e.channel.Write(encode(answer{Given: err == nil, Text: text}))
			}()
		case r.Asking != 0:
			if r.Asking != toldOf {
				slog.Info("waiting for the login that another Slipway process asks about",
					"host", a.hostName, "pid", r.Asking)
			}
			toldOf = r.Asking
		case r.Error != nil:
			return Login{Prompted: r.Prompted}, r.Error.err()
		default:
			return Login{Link: a.link(r.Link), Prompted: r.Prompted, Found: r.Found}, nil
		}
	}
}
