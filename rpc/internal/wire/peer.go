// Package wire serves JSON-RPC 2.0 over a pair of byte streams. It knows no method but shutdown and $/cancelRequest.
//
// sourcegraph/jsonrpc2 runs the connection, between two parts of this package:
//
//	bytes ─ reader, outbox ─ stream ─ jsonrpc2.Conn ─ handler ─ Dispatch
//
// The stream is the library's ObjectStream. It adds what the library lacks: two framings, batches, every legal id,
// and an error reply to a bad message. The handler starts each request as a Call, and adds cancellation and progress.
// Notifications go straight to the outbox, since the library can neither replace one nor make its sender wait.
//
// Three kinds of goroutine exist. The library's read loop blocks on input, and on a backlog of replies that is too
// large; if input stays open it outlives Serve, but starts nothing more. Each Work and each AfterReply function has a
// goroutine of its own, and Serve waits for them. The writer runs while there is a backlog, and alone blocks on output.
package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"slipway/definitions/fault"
)

// Peer is the service's end of the connection to one client.
type Peer struct {
	out    *outbox
	stream *stream
	// conn is nil until Serve is called.
	conn atomic.Pointer[jsonrpc2.Conn]
	// lastAsked is the id of the latest request to the client.
	lastAsked atomic.Uint64
}

// NewPeer returns a peer that touches neither stream until Serve is called.
func NewPeer(in io.Reader, out io.Writer) *Peer {
	outbox := newOutbox(out)
	return &Peer{out: outbox, stream: newStream(newReader(in), outbox)}
}

// Serve answers requests until input ends, the client asks for shutdown or ctx ends. It then waits for pending work
// and flushes the output. It fails only if input could not be read. Call it once.
func (p *Peer) Serve(ctx context.Context, dispatch Dispatch) error {
	handler := newHandler(ctx, dispatch, p.stream, p.out)
	defer handler.stop()
	// The library closes the connection with its context, which would drop pending replies.
	conn := jsonrpc2.NewConn(context.WithoutCancel(ctx), p.stream, handler, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	defer conn.Close()
	p.conn.Store(conn)

	select {
	case <-p.InputEnded():
	case <-ctx.Done():
		p.stream.endInput(nil)
	}
	err := p.stream.drain()
	handler.finish()
	// A client that is gone is not a failure.
	_ = p.out.await(context.Background(), 0, atOnce)
	p.out.abandon()
	return err
}

// InputEnded is closed once no more requests will be read: at end of input, on shutdown, or when Serve's context ends.
func (p *Peer) InputEnded() <-chan struct{} { return p.stream.ended }

// Notify sends a notification and never blocks. While the client is far behind, it replaces the latest unsent one with
// the same method and key. Before the client's first message, and after Serve, it does nothing.
func (p *Peer) Notify(method, key string, params any) { notify(p.out, method, key, params) }

func notify(out *outbox, method, key string, params any) {
	message, err := encodeRequest(0, method, params)
	if err != nil {
		slog.Error("cannot encode a notification", "method", method, "error", err)
		return
	}
	out.put(message, method+"\x00"+key)
}

// Stream sends a notification that is never replaced, and blocks while the client is behind.
// It fails once ctx ends or the client is gone.
func (p *Peer) Stream(ctx context.Context, method string, params any) error {
	if err := p.out.await(ctx, streamBacklog, p.InputEnded()); err != nil {
		return err
	}
	message, err := encodeRequest(0, method, params)
	if err != nil {
		return err
	}
	p.out.put(message, "")
	return nil
}

// Ask sends a request to the client and decodes its answer into result. It fails as cancelled when no answer can come.
// If ctx ends first, the client gets a $/cancelRequest. Dispatch must not call Ask.
func (p *Peer) Ask(ctx context.Context, method string, params, result any) error {
	err := p.ask(ctx, method, params, result)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, jsonrpc2.ErrClosed):
		return fault.New(fault.Cancelled,
			"the client is not there to answer %s; keep its input open until requests finish", method)
	}
	return fmt.Errorf("the client did not answer %s: %w", method, err)
}

func (p *Peer) ask(ctx context.Context, method string, params, result any) error {
	conn := p.conn.Load()
	if conn == nil || p.stream.hasEnded() {
		return jsonrpc2.ErrClosed
	}
	// The library would begin with 0, which some clients take for no id.
	id := jsonrpc2.ID{Num: p.lastAsked.Add(1)}
	waiter, err := conn.DispatchCall(ctx, method, params, jsonrpc2.PickID(id))
	if err != nil {
		return err
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-waiting.Done():
		case <-p.InputEnded():
		case <-p.out.alive.Done():
		}
		stop()
	}()
	if err := waiter.Wait(waiting, result); !errors.Is(err, context.Canceled) {
		return err
	}
	if ctx.Err() != nil && !p.stream.hasEnded() {
		p.Notify("$/cancelRequest", id.String(), map[string]any{"id": id.Num})
		return ctx.Err()
	}
	// An answer that came just before the end of input still counts. Without one, this returns ErrClosed at once.
	return waiter.Wait(context.Background(), result)
}
