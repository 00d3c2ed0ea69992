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

	"slipway/launch/debug/adapter"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/internal/channel"
)

const (
	// callTimeout is for a function that an expression calls, and that may wait for other ranks.
	callTimeout = 30 * time.Second
	maxSource   = 4 << 20
	maxLocals   = 10_000
)

// debugger is what every back end can do. A handler that needs more names another type, such as *gdb.Debugger.
type debugger interface {
	State() (started bool, stop *gdb.Stop)
	SetBreakpoints(ctx context.Context, all []gdb.Breakpoint) ([]gdb.Placed, error)
	Run(ctx context.Context, stopAtEntry bool) error
	Resume(ctx context.Context, motion gdb.Motion, thread int) error
	Pause(ctx context.Context) error
	Stack(ctx context.Context, thread, from, count int) (gdb.Stack, error)
	Stacks(ctx context.Context) ([]gdb.Stack, error)
	Variables(ctx context.Context, in gdb.Container, start, count int) ([]gdb.Variable, error)
	Assign(ctx context.Context, in gdb.Container, name, value string) (gdb.Variable, error)
	Evaluate(ctx context.Context, at gdb.Place, text string, mayCall bool) (gdb.Variable, error)
}

// catcher is a back end that has exception filters.
type catcher interface {
	SetFilters(ctx context.Context, filters map[string]bool) error
}

// errOnlyGDB is the answer of another back end to a call that it lacks.
var errOnlyGDB = errors.New("only gdb can do this, and the rank runs under another debugger; debug.tool chooses one")

// server answers a session's calls about one rank.
type server struct {
	// open returns the rank's gdb once it is ready. A rank with another back end has that in other instead.
	open  func(context.Context, Target) (*gdb.Debugger, error)
	other debugger
	// ownHandlers holds the calls that depend on how the rank came under its debugger. They take precedence.
	ownHandlers []handler
	input       *input

	conn   atomic.Pointer[jsonrpc2.Conn]
	opened atomic.Pointer[gdb.Debugger]
	// earlier closes when the last ordered call has been answered.
	earlier chan struct{}
	mu      sync.Mutex
	// leaving is held, for reading, by a Kill or a Detach, whose reply would be lost if the relay ended first.
	leaving sync.RWMutex
}

type handler struct {
	name    string
	ordered bool
	run     func(context.Context, json.RawMessage) (any, error)
}

// handle returns a handler that decodes a call's params, and passes them to run.
func handle[P, R any](call Call[P, R], run func(context.Context, P) (R, error)) handler {
	return handler{call.name, call.ordered, func(ctx context.Context, text json.RawMessage) (any, error) {
		var params P
		if err := json.Unmarshal(text, &params); err != nil {
			return nil, err
		}
		return run(ctx, params)
	}}
}

func (s *server) serve(stream *channel.Stream) { s.conn.Store(Connect(stream, s)) }

// notify passes on an event. A session that comes later learns the state from Open.
func (s *server) notify(event gdb.Event) {
	if event.Started != 0 {
		go s.input.announceWaits(s, event.Started)
	}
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
		unknown := &jsonrpc2.Error{
			Code:    jsonrpc2.CodeMethodNotFound,
			Message: fmt.Sprintf("the rank's debugger has no request %q", request.Method),
		}
		go func() { _ = conn.ReplyWithError(ctx, request.ID, unknown) }()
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
			s.leaving.RLock()
			defer s.leaving.RUnlock()
		} else if earlier != nil {
			<-earlier
		}
		result, err := handlers[i].run(ctx, params)
		if err != nil {
			_ = conn.ReplyWithError(ctx, request.ID, wireError(err))
			return
		}
		_ = conn.Reply(ctx, request.ID, result)
	}()
}

// wireError returns an error in the form that Call.Send reads.
func wireError(err error) *jsonrpc2.Error {
	switch {
	case errors.Is(err, gdb.ErrRunning):
		return &jsonrpc2.Error{Code: codeRunning}
	case errors.Is(err, ErrGone), errors.Is(err, adapter.ErrEnded):
		return &jsonrpc2.Error{Code: codeGone}
	case errors.Is(err, ErrOtherProcess):
		return &jsonrpc2.Error{Code: codeOtherProcess}
	}
	return &jsonrpc2.Error{Message: err.Error()}
}

// awaitLeaveReply waits for the answer to a call that has ended the debugger.
func (s *server) awaitLeaveReply() {
	s.leaving.Lock()
	defer s.leaving.Unlock()
}

// query answers a call with the help of the rank's debugger, which must be a D.
type query[D, P, R any] = func(context.Context, D, P) (R, error)

// handleQuery is handle for a call that needs the debugger.
func handleQuery[D, P, R any](s *server, call Call[P, R], run query[D, P, R]) handler {
	return handle(call, func(ctx context.Context, params P) (result R, err error) {
		current := s.other
		if d := s.opened.Load(); d != nil {
			current = d
		}
		if current == nil {
			return result, errors.New("its debugger has not started")
		}
		d, able := current.(D)
		if !able {
			return result, errOnlyGDB
		}
		return run(ctx, d, params)
	})
}

// handleAction is handleQuery for a call with no result.
func handleAction[D, P any](s *server, call Call[P, Nothing], run func(context.Context, D, P) error) handler {
	return handleQuery(s, call, func(ctx context.Context, d D, params P) (Nothing, error) {
		return Nothing{}, run(ctx, d, params)
	})
}

func (s *server) handlers() []handler {
	type ctx = context.Context
	return slices.Concat(s.ownHandlers, []handler{
		handle(Open, func(ctx ctx, p Target) (state State, err error) {
			d, err := s.open(ctx, p)
			if err == nil {
				s.opened.Store(d)
				state.Started, state.Stop = d.State()
			}
			return state, err
		}),
		handleQuery(s, SetBreakpoints, func(ctx ctx, d debugger, p []gdb.Breakpoint) ([]gdb.Placed, error) {
			return d.SetBreakpoints(ctx, p)
		}),
		handleAction(s, SetFilters, func(ctx ctx, d catcher, filters map[string]bool) error {
			return d.SetFilters(ctx, filters)
		}),
		handleAction(s, Run, func(ctx ctx, d debugger, stopAtEntry bool) error {
			return d.Run(ctx, stopAtEntry)
		}),
		handleAction(s, Resume, func(ctx ctx, d debugger, p ResumeParams) error {
			return d.Resume(ctx, p.Motion, p.Thread)
		}),
		handleAction(s, Set, func(ctx ctx, d *gdb.Debugger, p Assignment) error {
			return d.Set(ctx, p.Name, p.Value)
		}),
		handleAction(s, Pause, func(ctx ctx, d debugger, _ Nothing) error {
			return d.Pause(ctx)
		}),
		handleQuery(s, Stack, func(ctx ctx, d debugger, p PageParams) (gdb.Stack, error) {
			return d.Stack(ctx, p.Thread, p.Start, p.Count)
		}),
		handleQuery(s, Variables, func(ctx ctx, d debugger, p PageParams) ([]gdb.Variable, error) {
			return d.Variables(gdb.WithFormat(ctx, p.Format), p.Container, p.Start, p.Count)
		}),
		handleQuery(s, Assign, assign),
		handleQuery(s, AssignExpression, assign),
		handleQuery(s, ReadMemory, func(ctx ctx, d *gdb.Debugger, p MemoryParams) (gdb.Memory, error) {
			return d.ReadMemory(ctx, p.Address, p.Count)
		}),
		handleQuery(s, Evaluate, inFrame(evaluate)),
		handleQuery(s, Statistics, inFrame(statistics)),
		handleQuery(s, Locals, inFrame(locals)),
		handleQuery(s, Console, inFrame(runConsoleCommand)),
		handleQuery(s, Disassemble, func(ctx ctx, d *gdb.Debugger, p DisassembleParams) ([]gdb.Instruction, error) {
			return d.Disassemble(ctx, p.Address, p.Offset, p.Count)
		}),
		handle(ReadSource, s.readSource),
		handle(Input, s.input.give),
		handleQuery(s, DescribeData, func(ctx ctx, d *gdb.Debugger, p DataParams) (gdb.Data, error) {
			return d.DescribeData(ctx, p.Container, p.Name)
		}),
		handleQuery(s, CompleteExpression, inFrame(completeExpression)),
		handleQuery(s, CompleteCommand, inFrame(completeCommand)),
	})
}

func assign(ctx context.Context, d debugger, p Assignment) (gdb.Variable, error) {
	ctx, cancel := context.WithTimeout(gdb.WithFormat(ctx, p.Format), callTimeout)
	defer cancel()
	return d.Assign(ctx, p.Container, p.Name, p.Value)
}

func evaluate(ctx context.Context, d debugger, p EvaluateParams) (gdb.Variable, error) {
	return d.Evaluate(gdb.WithFormat(ctx, p.Format), *p.Place, p.Text, p.MayCall)
}

func statistics(ctx context.Context, d *gdb.Debugger, p EvaluateParams) (gdb.Statistics, error) {
	return d.Statistics(ctx, *p.Place, p.Text)
}

func locals(ctx context.Context, d debugger, p EvaluateParams) ([]gdb.Variable, error) {
	return d.Variables(gdb.WithFormat(ctx, p.Format), gdb.Container{Place: *p.Place, Scope: gdb.Locals}, 0, maxLocals)
}

func runConsoleCommand(ctx context.Context, d *gdb.Debugger, p EvaluateParams) (string, error) {
	return d.Console(ctx, *p.Place, p.Text)
}

// completer is a debugger that can complete expressions.
type completer interface {
	debugger
	CompleteExpression(ctx context.Context, at gdb.Place, typed string) ([]gdb.Completion, error)
}

func completeExpression(ctx context.Context, d completer, p EvaluateParams) ([]gdb.Completion, error) {
	return d.CompleteExpression(ctx, *p.Place, p.Text)
}

func completeCommand(ctx context.Context, d *gdb.Debugger, p EvaluateParams) ([]gdb.Completion, error) {
	return d.CompleteCommand(ctx, *p.Place, p.Text)
}

// inFrame fills in the params' Place for answer, and limits its time.
func inFrame[D debugger, R any](answer query[D, EvaluateParams, R]) query[D, EvaluateParams, R] {
	return func(ctx context.Context, d D, p EvaluateParams) (R, error) {
		if p.Place == nil {
			p.Place = &gdb.Place{Frame: findFrame(ctx, d, p.Function)}
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		result, err := answer(ctx, d, p)
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("no answer within %v, so it was interrupted", callTimeout)
		}
		return result, err
	}
}

// findFrame returns the innermost frame of a function, or else of the user's own code. Each rank
// has to look for itself, since ranks stop at different depths.
func findFrame(ctx context.Context, d debugger, function string) int {
	_, stop := d.State()
	if stop == nil {
		return 0
	}
	stack, _ := d.Stack(ctx, stop.Thread, 0, 100)
	if i := slices.IndexFunc(stack.Frames, func(f gdb.Frame) bool { return f.Function == function }); i >= 0 {
		return i
	}
	return max(slices.IndexFunc(stack.Frames, func(f gdb.Frame) bool { return f.Own && f.File != "" }), 0)
}

func (s *server) readSource(_ context.Context, name string) (string, error) {
	file := name
	if d := s.opened.Load(); d != nil {
		// A container may have the file, or may hide it.
		if _, err := os.Stat(d.Reach(name)); err == nil {
			file = d.Reach(name)
		}
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxSource {
		return "", fmt.Errorf(
			"%s is neither on this machine nor a file of up to 4 MiB on the cluster; sourceMap can say where it is",
			name)
	}
	text, err := os.ReadFile(file)
	return string(text), err
}
