// Package debug is the session's end of debugging: it reaches the relays of all ranks through one
// hub, sends each request to the ranks that it is meant for, and merges what they say. What runs on
// the cluster is in relay, and what speaks to gdb there is in gdb. The packages sessions, sampling
// and servers tie all this to jobs, which they reach through jobrelays.
package debug

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"slipway/definitions/fault"
	"slipway/launch/debug/internal/channel"
	"slipway/launch/debug/relay"
)

// HubOptions says how a hub is run, and who hears of it.
type HubOptions struct {
	// Run runs "relay hub" on the login node until its input ends.
	Run    func(ctx context.Context, stdin io.Reader, stdout io.Writer) error
	Config relay.HubConfig
	// Grace is how long the relays wait for a hub that is lost. Unless it is 0, the hub is started again until Close.
	Grace time.Duration
	// Arrived gets each relay once. Its stream goes on from one hub to the next, until either end closes it.
	Arrived func(relay.Hello, io.ReadWriteCloser)
	// Note is told when the hub is lost, and when it is back.
	Note func(string)
}

// Hub is the one channel to all relays of a job.
//
// One goroutine runs the hub, again if need be, and one carries each relay's connection. All end with Close.
type Hub struct {
	HubOptions
	// ctx ends when the hub has, for good, and its cause says why.
	ctx     context.Context
	fail    context.CancelCauseFunc
	stopped chan struct{}

	mu      sync.Mutex
	shared  *yamux.Session
	streams map[string]*channel.Stream
	// carrying counts the connections, and carried those of each relay.
	carrying sync.WaitGroup
	carried  map[string]int
	failure  error
	// changed closes, and is replaced, when a hub or a connection comes or goes.
	changed chan struct{}
}

// Presence is what can be reached at one moment.
type Presence struct {
	Hub, Relay bool
	// Failure is why the last try to start a lost hub again has failed, if it has.
	Failure error
	// Changed closes when that may no longer be so.
	Changed <-chan struct{}
}

// Look says whether the hub can be reached, and through it the relay of an instance.
func (h *Hub) Look(instance string) Presence {
	h.mu.Lock()
	defer h.mu.Unlock()
	linked := !h.shared.IsClosed()
	return Presence{Hub: linked, Relay: linked && h.carried[instance] > 0, Failure: h.failure, Changed: h.changed}
}

// change runs edit under the lock, and wakes those who have looked.
func (h *Hub) change(edit func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	edit()
	close(h.changed)
	h.changed = make(chan struct{})
}

// ErrTaken is the end of a hub whose job another session has attached to.
var ErrTaken = fault.New(fault.Conflict, "another debug session has taken over the job")

// OpenHub returns once the hub listens. ctx bounds only that.
func OpenHub(ctx context.Context, options HubOptions) (*Hub, error) {
	h := &Hub{
		HubOptions: options,
		stopped:    make(chan struct{}),
		streams:    map[string]*channel.Stream{},
		carried:    map[string]int{},
		changed:    make(chan struct{}),
	}
	h.Config.Session = rand.Text()
	h.ctx, h.fail = context.WithCancelCause(context.Background())
	listening := make(chan struct{})
	go h.keepRunning(sync.OnceFunc(func() { close(listening) }))
	select {
	case <-listening:
		return h, nil
	case <-ctx.Done():
		h.Close()
		return nil, ctx.Err()
	case <-h.stopped:
		return nil, h.Err()
	}
}

// Done is closed when the hub has ended for good, and Err then says why.
func (h *Hub) Done() <-chan struct{} { return h.ctx.Done() }

// Err is nil until Done is closed.
func (h *Hub) Err() error { return context.Cause(h.ctx) }

// keepRunning runs the hub, and again whenever it is lost. It calls listening each time that the hub listens.
func (h *Hub) keepRunning(listening func()) {
	defer close(h.stopped)
	defer h.closeStreams()
	for {
		var listened bool
		err := h.runOnce(func() {
			listened = true
			if h.Config.Resume {
				h.Note("the ranks can be reached again")
			}
			listening()
		})
		if h.ctx.Err() != nil || errors.Is(err, ErrTaken) || h.Grace == 0 || (!listened && !h.Config.Resume) {
			h.fail(cmp.Or[error](err, fault.New(fault.Unreachable, "the relays' hub on the login node has ended")))
			return
		}
		h.Config.Resume = true
		if listened {
			h.Note("the link to the ranks is lost; " +
				"they stay as they are for " + h.Grace.String() + ", while Slipway reconnects")
			continue
		}
		h.change(func() { h.failure = err })
		select {
		case <-h.ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// exitTimeout bounds the wait for a hub that is waiting for its relays to detach.
const exitTimeout = 25 * time.Second

func (h *Hub) runOnce(listening func()) error {
	input, toHub := io.Pipe()
	fromHub, output := io.Pipe()
	running, abandon := context.WithCancel(context.Background())
	defer abandon()
	ended := make(chan error, 1)
	go func() {
		ended <- h.Run(running, input, output)
		_, _ = input.Close(), output.Close()
	}()
	// The end of its input ends the hub in order.
	leave := func() {
		_ = toHub.Close()
		time.AfterFunc(exitTimeout, abandon)
	}
	defer context.AfterFunc(h.ctx, leave)()
	err := h.converse(channel.NewConn(fromHub, toHub), listening)
	leave()
	go func() { _, _ = io.Copy(io.Discard, fromHub) }()
	return cmp.Or(err, <-ended)
}

// converse configures the hub, and takes its connections until it ends.
// It returns only the errors that the hub has reported.
func (h *Hub) converse(conn *channel.Conn, listening func()) error {
	var ready relay.HubReady
	answered := conn.WriteJSON(h.Config) == nil && conn.ReadJSON(&ready) == nil
	switch {
	case !answered:
		return nil
	case ready.Taken:
		return ErrTaken
	case ready.Error != "":
		return fault.New(fault.Conflict, "the relays' hub cannot start: %s", ready.Error)
	}
	shared, err := channel.Multiplex(conn, false)
	if err != nil {
		return err
	}
	h.change(func() { h.shared, h.failure = shared, nil })
	defer h.change(func() {})
	listening()
	for connection, err := shared.Accept(); err == nil; connection, err = shared.Accept() {
		go h.carry(connection)
	}
	return nil
}

func (h *Hub) carry(connection net.Conn) {
	defer connection.Close()
	conn := channel.NewConn(connection, connection)
	var hello relay.Hello
	if conn.ReadJSON(&hello) != nil {
		return
	}
	h.mu.Lock()
	if h.streams == nil {
		h.mu.Unlock()
		return
	}
	stream, known := h.streams[hello.Instance]
	if !known {
		stream = channel.NewStream()
		h.streams[hello.Instance] = stream
	}
	h.carrying.Add(1)
	h.mu.Unlock()
	defer h.carrying.Done()
	h.change(func() { h.carried[hello.Instance]++ })
	defer h.change(func() { h.carried[hello.Instance]-- })
	if !known {
		h.Arrived(hello, stream)
	}
	stream.Carry(conn)
}

func (h *Hub) closeStreams() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, stream := range h.streams {
		_ = stream.Close()
	}
	h.streams = nil
}

// Enter has the hub run a command that starts relays, and waits for its end.
func (h *Hub) Enter(command relay.NodeCommand) error { return h.enter(context.Background(), command) }

// EnterToStay is Enter for a command that goes on if the hub is lost. When ctx ends, the hub ends the command.
func (h *Hub) EnterToStay(ctx context.Context, command relay.NodeCommand) error {
	command.Stays = true
	return h.enter(ctx, command)
}

func (h *Hub) enter(ctx context.Context, command relay.NodeCommand) error {
	h.mu.Lock()
	shared := h.shared
	h.mu.Unlock()
	stream, err := shared.Open()
	if err != nil {
		return err
	}
	defer stream.Close()
	var ended relay.NodeCommandResult
	conn := channel.NewConn(stream, stream)
	if err := conn.WriteJSON(command); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		_ = conn.WriteJSON(nil)
		_ = stream.SetReadDeadline(time.Now().Add(2 * time.Second))
	})()
	if err := conn.ReadJSON(&ended); err != nil {
		return err
	}
	if ended.Failed {
		return errors.New(ended.Output)
	}
	return nil
}

// Close lets what has been sent to the relays arrive, and waits for the hub's end.
func (h *Hub) Close() {
	h.closeStreams()
	delivered := make(chan struct{})
	go func() {
		h.carrying.Wait()
		close(delivered)
	}()
	select {
	case <-delivered:
	case <-time.After(2 * time.Second):
	}
	h.fail(fault.New(fault.Cancelled, "the debug session has ended"))
	<-h.stopped
}
