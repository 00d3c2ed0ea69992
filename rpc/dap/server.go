// Package dap is the Debug Adapter Protocol server: one session for all ranks of a job, which appear as threads.
//
// One goroutine reads requests, and answers those that end or cancel something. A second takes
// the rest in order. It waits only for launch, attach and restart; any other request is sent to
// its ranks, and gets a goroutine that waits for them. A third writes, and a fourth may watch the ranks.
// All end with Serve.
package dap

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
	"slipway/launch"
)

// endTimeout bounds the cancelling of a job, which its ranks also do by themselves in the end.
const endTimeout = 45 * time.Second

type server struct {
	launches *launch.Service
	out      *outbox
	handles  *handles
	// ctx ends when the client has asked for that, or has gone.
	ctx  context.Context
	quit context.CancelFunc
	// ranksChanged wakes the goroutine that sends slipway/ranks, which watchingRanks starts.
	ranksChanged  chan struct{}
	watchingRanks sync.Once

	// The session holds its own lock when it calls the server, so the server never calls the session while it holds mu.
	mu      sync.Mutex
	client  godap.InitializeRequestArguments
	pending map[int]*request
	current *session
	events  eventState
	// hexadecimal is the format of requests that name none.
	hexadecimal bool
}

// Serve holds one session, until the client disconnects, its input ends, or ctx does.
func Serve(ctx context.Context, in io.Reader, out io.Writer, launches *launch.Service) error {
	s := &server{
		launches:     launches,
		out:          newOutbox(out),
		pending:      map[int]*request{},
		handles:      newHandles(),
		ranksChanged: make(chan struct{}, 1),
		client:       godap.InitializeRequestArguments{LinesStartAt1: true, ColumnsStartAt1: true},
	}
	s.ctx, s.quit = context.WithCancel(ctx)
	defer s.quit()
	defer s.out.close()
	defer context.AfterFunc(s.out.ctx, s.quit)()
	queue := make(chan *request, 1024)
	disconnect := make(chan *request, 1)
	failed := make(chan error, 1)
	go func() {
		failed <- s.read(bufio.NewReader(in), queue, disconnect)
		s.quit()
	}()
	for s.ctx.Err() == nil {
		select {
		case r := <-queue:
			r.run()
		case <-s.ctx.Done():
		}
	}
	select {
	case r := <-disconnect:
		err := r.disconnect()
		for len(queue) > 0 {
			(<-queue).reply(nil, s.ctx.Err())
		}
		r.reply(nil, err)
		return nil
	case err := <-failed:
		return errors.Join(err, s.end(nil))
	default:
		return s.end(nil)
	}
}

// read passes requests on to queue, and a request to disconnect to disconnect.
func (s *server) read(in *bufio.Reader, queue, disconnect chan<- *request) error {
	for {
		text, err := godap.ReadBaseMessage(in)
		if _, misframed := errors.AsType[*godap.BaseProtocolError](err); misframed {
			return fault.New(fault.Invalid, "the client does not speak the Debug Adapter Protocol: %w", err)
		}
		if err != nil {
			return nil //nolint:nilerr // The client has gone.
		}
		r := &request{server: s}
		if err := json.Unmarshal(text, r); err != nil {
			r.reply(nil, fault.New(fault.Invalid, "the message is not a request: %w", err))
			continue
		}
		if r.Type != "request" {
			continue
		}
		r.ctx, r.cancel = context.WithCancel(s.ctx)
		s.mu.Lock()
		s.pending[r.Seq] = r
		s.mu.Unlock()
		if s.ctx.Err() != nil {
			// To cancel a job takes a while, and LSP4E would wait for ever for what it asks meanwhile.
			r.reply(nil, s.ctx.Err())
			continue
		}
		switch r.Command {
		case "disconnect":
			// Serve looks here before it looks for a failure.
			disconnect <- r
			s.quit()
		case "cancel", "threads":
			r.run()
		case "terminate":
			s.cancelStarts()
			fallthrough
		default:
			select {
			case queue <- r:
			case <-s.ctx.Done():
				return nil
			}
		}
	}
}

func (s *server) currentSession() *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// lineShift is 1 for a client that counts lines from 0, and else 0.
func (s *server) lineShift() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client.LinesStartAt1 {
		return 0
	}
	return 1
}
