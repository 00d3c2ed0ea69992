package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/internal/channel"
)

const (
	// callPatience is for a function that an expression calls, and that may wait for other ranks.
	callPatience = 30 * time.Second
	maxSource    = 4 << 20
)

// server answers a session's calls about one rank.
type server struct {
	// open returns the rank's debugger once it is ready.
	open func(context.Context, Opening) (*gdb.Debugger, error)
	// more holds the calls that differ between a rank that was started and one that was attached to.
	more []handler

	conn   atomic.Pointer[jsonrpc2.Conn]
	opened atomic.Pointer[gdb.Debugger]
	// earlier closes when the last ordered call has been answered.
	earlier chan struct{}
	mu      sync.Mutex
	// answering is held, for reading, by each call that would be cut short if the relay left.
	answering sync.RWMutex
}

type handler struct {
	name    string
	ordered bool
	run     func(context.Context, json.RawMessage) (any, error)
}

func on[P, R any](call Call[P, R], run func(context.Context, P) (R, error)) handler {
	return handler{call.name, call.ordered, func(ctx context.Context, text json.RawMessage) (any, error) {
		var params P
		if err := json.Unmarshal(text, &params); err != nil {
			return nil, err
		}
		return run(ctx, params)
	}}
}

func (s *server) serve(stream *channel.Stream) { s.conn.Store(Connect(stream, s)) }

// tell passes on an event. A session that comes later learns the state from Open.
func (s *server) tell(event gdb.Event) {
	if conn := s.conn.Load(); conn != nil {
		_ = conn.Notify(context.Background(), "event", event)
	}
}

// Handle implements jsonrpc2.Handler.
func (s *server) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	s.conn.Store(conn)
	handlers := s.handlers()
	i := slices.IndexFunc(handlers, func(h handler) bool { return h.name == request.Method })
	if i < 0 {
		return
	}
	done := make(chan struct{})
	s.mu.Lock()
	earlier := s.earlier
	if handlers[i].ordered {
		s.earlier = done
	}
	s.mu.Unlock()
	params := json.RawMessage("null")
	if request.Params != nil {
		params = *request.Params
	}
	go func() {
		defer close(done)
		// Leaving must be possible whatever has got stuck.
		if request.Method == Kill.name || request.Method == Detach.name {
			s.answering.RLock()
			defer s.answering.RUnlock()
		} else if earlier != nil {
			<-earlier
		}
		result, err := handlers[i].run(ctx, params)
		switch {
		case errors.Is(err, gdb.ErrRunning):
			_ = conn.ReplyWithError(ctx, request.ID, &jsonrpc2.Error{Code: codeRunning})
		case errors.Is(err, ErrGone):
			_ = conn.ReplyWithError(ctx, request.ID, &jsonrpc2.Error{Code: codeGone})
		case errors.Is(err, ErrStranger):
			_ = conn.ReplyWithError(ctx, request.ID, &jsonrpc2.Error{Code: codeStranger})
		case err != nil:
			_ = conn.ReplyWithError(ctx, request.ID, &jsonrpc2.Error{Message: err.Error()})
		default:
			_ = conn.Reply(ctx, request.ID, result)
		}
	}()
}

// settle waits for the answer to a call that has ended the debugger.
func (s *server) settle() {
	s.answering.Lock()
	defer s.answering.Unlock()
}

// ask is on for a call that needs the debugger.
func ask[P, R any](s *server, call Call[P, R], run func(context.Context, *gdb.Debugger, P) (R, error)) handler {
	return on(call, func(ctx context.Context, params P) (result R, err error) {
		if d := s.opened.Load(); d != nil {
			return run(ctx, d, params)
		}
		return result, errors.New("its debugger has not started")
	})
}

func do[P any](s *server, call Call[P, Nothing], run func(context.Context, *gdb.Debugger, P) error) handler {
	return ask(s, call, func(ctx context.Context, d *gdb.Debugger, params P) (Nothing, error) {
		return Nothing{}, run(ctx, d, params)
	})
}

func (s *server) handlers() []handler {
	type ctx = context.Context
	return append([]handler{
		on(Open, func(ctx ctx, p Opening) (state State, err error) {
			d, err := s.open(ctx, p)
			if err == nil {
				s.opened.Store(d)
				state.Started, state.Stop = d.State()
			}
			return state, err
		}),
		ask(s, SetBreakpoints, func(ctx ctx, d *gdb.Debugger, p []gdb.Breakpoint) ([]gdb.Placed, error) {
			return d.SetBreakpoints(ctx, p)
		}),
		do(s, Run, func(ctx ctx, d *gdb.Debugger, stopAtEntry bool) error { return d.Run(ctx, stopAtEntry) }),
		do(s, Resume, func(ctx ctx, d *gdb.Debugger, p Going) error { return d.Resume(ctx, p.Motion, p.Thread) }),
		do(s, Set, func(ctx ctx, d *gdb.Debugger, p Assignment) error { return d.Set(ctx, p.Name, p.Value) }),
		do(s, Pause, func(ctx ctx, d *gdb.Debugger, _ Nothing) error { return d.Pause(ctx) }),
		ask(s, Stack, func(ctx ctx, d *gdb.Debugger, p Paging) (gdb.Stack, error) {
			return d.Stack(ctx, p.Thread, p.Start, p.Count)
		}),
		ask(s, Variables, func(ctx ctx, d *gdb.Debugger, p Paging) ([]gdb.Variable, error) {
			return d.Variables(ctx, p.Container, p.Start, p.Count)
		}),
		ask(s, Assign, func(ctx ctx, d *gdb.Debugger, p Assignment) (gdb.Variable, error) {
			ctx, cancel := context.WithTimeout(ctx, callPatience)
			defer cancel()
			return d.Assign(ctx, p.Container, p.Name, p.Value)
		}),
		ask(s, Evaluate, inFrame(func(ctx ctx, d *gdb.Debugger, at gdb.Place, p Question) (gdb.Variable, error) {
			return d.Evaluate(ctx, at, p.Text, p.MayCall)
		})),
		ask(s, Console, inFrame(func(ctx ctx, d *gdb.Debugger, at gdb.Place, p Question) (string, error) {
			return d.Console(ctx, at, p.Text)
		})),
		ask(s, Disassemble, func(ctx ctx, d *gdb.Debugger, p Listing) ([]gdb.Instruction, error) {
			return d.Disassemble(ctx, p.Address, p.Offset, p.Count)
		}),
		on(ReadSource, readSource),
	}, s.more...)
}

// inFrame finds the frame that a question is meant for, since ranks stop at different depths.
func inFrame[R any](answer func(context.Context, *gdb.Debugger, gdb.Place, Question) (R, error)) func(context.Context, *gdb.Debugger, Question) (R, error) {
	return func(ctx context.Context, d *gdb.Debugger, q Question) (result R, err error) {
		if q.Place == nil {
			q.Place = &gdb.Place{}
			if _, stop := d.State(); stop != nil {
				stack, _ := d.Stack(ctx, stop.Thread, 0, 100)
				q.Place.Frame = slices.IndexFunc(stack.Frames, func(f gdb.Frame) bool { return f.Function == q.Function })
				if q.Place.Frame < 0 {
					q.Place.Frame = max(slices.IndexFunc(stack.Frames, func(f gdb.Frame) bool { return f.Own && f.File != "" }), 0)
				}
			}
		}
		ctx, cancel := context.WithTimeout(ctx, callPatience)
		defer cancel()
		if result, err = answer(ctx, d, *q.Place, q); errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("no answer within %v, so it was interrupted", callPatience)
		}
		return result, err
	}
}

func readSource(_ context.Context, name string) (string, error) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxSource {
		return "", fmt.Errorf("%s is neither on this machine nor a file of up to 4 MiB on the cluster; sourceMap can say where it is", name)
	}
	text, err := os.ReadFile(name)
	return string(text), err
}
