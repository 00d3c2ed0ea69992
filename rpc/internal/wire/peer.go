// Package wire carries JSON-RPC 2.0 over a pair of byte streams: framing,
// batches, cancellation, progress and error replies. It knows no method but
// shutdown and $/cancelRequest.
//
// Three kinds of goroutine exist. The read loop blocks on input, and on a reply
// backlog that is too large; if input stays open it outlives Serve, but starts
// nothing more. Each Work and AfterReply function has its own, and Serve waits
// for them. The writer runs while there is a backlog, and alone blocks on output.
package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"slipway/definitions/fault"
)

// Peer is the service's end of the connection to one client.
type Peer struct {
	in        *reader
	out       *outbox
	ended     chan struct{}
	running   sync.WaitGroup
	questions atomic.Uint64

	// Serve sets these before the first request.
	dispatch Dispatch
	// lasting ends on shutdown, and with Serve's context. ctx also ends when the client is gone.
	lasting, ctx context.Context
	stop, cancel context.CancelFunc

	mu        sync.Mutex
	conn      *jsonrpc2.Conn
	calls     map[uint64]*Call // by sequence number, until answered
	shutdowns []*Call
	refusing  bool // ended is closed
	readErr   error
}

// NewPeer returns a peer that touches neither stream until Serve is called.
func NewPeer(in io.Reader, out io.Writer) *Peer {
	return &Peer{in: newReader(in), out: newOutbox(out), ended: make(chan struct{}), calls: map[uint64]*Call{}}
}

// Serve answers requests until input ends, the client asks for shutdown or ctx
// ends. It then waits for pending work and flushes the output. It fails only if
// input could not be read. Call it once.
func (p *Peer) Serve(ctx context.Context, dispatch Dispatch) error {
	p.dispatch = dispatch
	p.lasting, p.stop = context.WithCancel(ctx)
	defer p.stop()
	p.ctx, p.cancel = context.WithCancel(p.lasting)
	defer context.AfterFunc(p.out.alive, p.cancel)()

	s := &stream{peer: p, closed: make(chan struct{})}
	p.mu.Lock()
	// The library closes the connection with its context, which would drop pending replies.
	p.conn = jsonrpc2.NewConn(context.WithoutCancel(ctx), s, s,
		jsonrpc2.OnSend(s.stage), jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	p.mu.Unlock()
	defer p.conn.Close()

	select {
	case <-p.ended:
	case <-ctx.Done():
		p.stop()
		p.endInput(nil)
	}
	p.running.Wait()
	for _, call := range p.shutdowns {
		call.run(succeed)
	}
	// A shutdown may have completed a batch, whose AfterReply functions start only then.
	p.running.Wait()
	_ = p.out.await(context.Background(), 0, atOnce) // a client that is gone is not a failure
	p.out.abandon()
	return p.readErr
}

// InputEnded is closed once no more requests will be read: at end of input, on
// shutdown, or when Serve's context ends.
func (p *Peer) InputEnded() <-chan struct{} { return p.ended }

func (p *Peer) endInput(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refusing {
		return
	}
	if err != nil && !errors.Is(err, io.EOF) {
		p.readErr = fmt.Errorf("reading requests: %w", err)
	}
	p.refusing = true
	close(p.ended)
}

// Notify sends a notification and never blocks. While the client is far behind,
// it replaces the latest unsent one with the same method and key. Before the
// client's first message, and after Serve, it does nothing.
func (p *Peer) Notify(method, key string, params any) {
	message, err := encodeRequest(0, method, params)
	if err != nil {
		slog.Error("cannot encode a notification", "method", method, "error", err)
		return
	}
	p.out.put(message, method+"\x00"+key)
}

// Stream sends a notification that is never replaced, and blocks while the
// client is behind. It fails once ctx ends or the client is gone.
func (p *Peer) Stream(ctx context.Context, method string, params any) error {
	if err := p.out.await(ctx, streamBacklog, p.ended); err != nil {
		return err
	}
	message, err := encodeRequest(0, method, params)
	if err == nil {
		p.out.put(message, "")
	}
	return err
}

// Ask sends a request to the client and decodes its answer into result. It fails
// as cancelled when no answer can come. Dispatch must not call it.
func (p *Peer) Ask(ctx context.Context, method string, params, result any) error {
	unanswered := fault.New(fault.Cancelled, "the client is not there to answer %s; keep its input open until requests finish", method)
	p.mu.Lock()
	conn, refusing := p.conn, p.refusing
	p.mu.Unlock()
	if conn == nil || refusing {
		return unanswered
	}
	id := p.questions.Add(1)
	message, err := encodeRequest(id, method, params)
	if err != nil {
		return err
	}
	// The library would escape HTML in params, so the encoded request rides along instead.
	waiter, err := conn.DispatchCall(ctx, method, nil,
		jsonrpc2.PickID(jsonrpc2.ID{Num: id}), jsonrpc2.ExtraField("encoded", message))
	if err != nil {
		return unanswered
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-waiting.Done():
		case <-p.ended:
		case <-p.out.alive.Done():
		}
		stop()
	}()
	err = waiter.Wait(waiting, result)
	if errors.Is(err, context.Canceled) {
		// An answer just before the end of input still counts. This does not block.
		err = waiter.Wait(context.Background(), result)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, jsonrpc2.ErrClosed):
		return unanswered
	}
	return fmt.Errorf("the client did not answer %s: %w", method, err)
}
