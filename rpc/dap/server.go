// Package dap is the Debug Adapter Protocol door: one session for all ranks of a job, which appear as threads.
//
// One goroutine reads requests, and answers those that end or cancel something. A second takes
// the rest in order. It waits only for launch, attach and restart; any other request is sent to
// its ranks, and gets a goroutine that waits for them. A third writes. All end with Serve.
package dap

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
	"slipway/launch"
	"slipway/launch/debug/gdb"
)

// endPatience bounds the cancelling of a job, which its ranks also do by themselves in the end.
const endPatience = 45 * time.Second

type server struct {
	launches *launch.Service
	out      *outbox
	// ctx ends when the client has asked for that, or has gone.
	ctx  context.Context
	quit context.CancelFunc

	// mu is taken within the session's lock, so the session is never called under it.
	mu      sync.Mutex
	client  godap.InitializeRequestArguments
	pending map[int]*request
	current *current
	handles
	news
}

// request is one message from the client.
type request struct {
	Seq       int
	Type      string
	Command   string
	Arguments json.RawMessage

	*server `json:"-"`
	ctx     context.Context
	cancel  context.CancelFunc
	replied sync.Once
}

// work is what is left of a request once later ones may start.
type work func() (body any, err error)

func done(body any, err error) work { return func() (any, error) { return body, err } }

// Serve holds one session, until the client disconnects, its input ends, or ctx does.
func Serve(ctx context.Context, in io.Reader, out io.Writer, launches *launch.Service) error {
	s := &server{launches: launches, out: newOutbox(out), pending: map[int]*request{}, client: godap.InitializeRequestArguments{LinesStartAt1: true, ColumnsStartAt1: true}}
	s.ctx, s.quit = context.WithCancel(ctx)
	defer s.quit()
	defer s.out.close()
	defer context.AfterFunc(s.out.ctx, s.quit)()
	queue, last, failed := make(chan *request, 1024), make(chan *request, 1), make(chan error, 1)
	go func() {
		failed <- s.read(bufio.NewReader(in), queue, last)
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
	case r := <-last:
		r.reply(nil, r.disconnect())
		return nil
	case err := <-failed:
		return errors.Join(err, s.end(nil))
	default:
		return s.end(nil)
	}
}

func (s *server) read(in *bufio.Reader, queue, last chan<- *request) error {
	for {
		text, err := godap.ReadBaseMessage(in)
		if _, misframed := errors.AsType[*godap.BaseProtocolError](err); misframed {
			return fault.New(fault.Invalid, "the client does not speak the Debug Adapter Protocol: %w", err)
		} else if err != nil {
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
		switch r.Command {
		case "disconnect":
			// Serve looks here before it looks for a failure.
			last <- r
			s.quit()
			<-s.out.ctx.Done()
			return nil
		case "terminate":
			s.cancelStarts()
			fallthrough
		default:
			select {
			case queue <- r:
			case <-s.ctx.Done():
				return nil
			}
		case "cancel", "threads":
			r.run()
		}
	}
}

func (r *request) run() {
	defer r.survive()
	handler := handlerOf(r.Command)
	if handler == nil {
		r.reply(nil, fault.New(fault.Unsupported, "Slipway has no request %.60q", r.Command))
		return
	}
	if err := r.ctx.Err(); err != nil && r.starts() {
		r.reply(nil, err)
		return
	}
	if rest := handler(r); rest != nil {
		go func() {
			defer r.survive()
			r.reply(rest())
		}()
	}
}

// survive keeps a panic to the request that caused it.
func (r *request) survive() {
	if failure := recover(); failure != nil {
		slog.Error("a request panicked", "command", r.Command, "failure", failure, "stack", string(debug.Stack()))
		r.reply(nil, fault.New(fault.Internal, "Slipway failed at this request; its standard error has the details"))
	}
}

// handlerOf returns the function that starts a request. That returns nil if it has seen to the reply.
func handlerOf(command string) func(*request) work {
	return map[string]func(*request) work{
		"initialize": with(initialize), "launch": (*request).launch, "attach": (*request).attach, "restart": with(restart),
		"terminate": (*request).terminate, "cancel": with(cancel),
		"configurationDone": inSession(configurationDone), "setExceptionBreakpoints": func(*request) work { return done(nil, nil) },
		"setBreakpoints": inSession(setBreakpoints), "setFunctionBreakpoints": inSession(setFunctionBreakpoints),
		"setInstructionBreakpoints": inSession(setInstructionBreakpoints),
		"continue":                  inSession(move(gdb.Continue, gdb.Continue)), "next": inSession(move(gdb.Next, gdb.NextInstruction)),
		"stepIn": inSession(move(gdb.Step, gdb.StepInstruction)), "stepOut": inSession(move(gdb.Finish, gdb.Finish)),
		"pause": inSession(pause), "slipway/focus": inSession(focus),
		"threads": (*request).threads, "stackTrace": inSession(stackTrace), "exceptionInfo": inSession(exceptionInfo),
		"source": inSession(source), "disassemble": inSession(disassemble),
		"scopes": inSession(scopes), "variables": inSession(variables), "setVariable": inSession(setVariable), "evaluate": inSession(evaluate),
	}[command]
}

// with decodes a request's arguments.
func with[A any](handler func(*request, *A) work) func(*request) work {
	return func(r *request) work {
		arguments := new(A)
		if len(r.Arguments) > 0 {
			if err := json.Unmarshal(r.Arguments, arguments); err != nil {
				return done(nil, fault.New(fault.Invalid, "the arguments of %s cannot be read: %w", r.Command, err))
			}
		}
		return handler(r, arguments)
	}
}

// inSession is with for a request that needs ranks.
func inSession[A any](handler func(*request, *current, *A) work) func(*request) work {
	return with(func(r *request, arguments *A) work {
		c := r.session()
		if c == nil {
			return done(nil, fault.New(fault.Conflict, "%s needs a session; send launch or attach first, and wait for the event initialized", r.Command))
		}
		return handler(r, c, arguments)
	})
}

func (s *server) session() *current {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// reply answers the request, unless that has been done.
func (r *request) reply(body any, err error) {
	r.replied.Do(func() {
		response := object{"type": "response", "request_seq": r.Seq, "command": r.Command, "success": err == nil}
		if err != nil {
			response["message"], body = r.describe(err)
		}
		if body != nil {
			response["body"] = body
		}
		r.out.send(response)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.cancel != nil {
			r.cancel()
			delete(r.pending, r.Seq)
		}
	})
}

func (r *request) describe(err error) (message string, body any) {
	failure := fault.Of(err)
	switch message = err.Error(); {
	case errors.Is(err, gdb.ErrRunning):
		return "notStopped", object{"error": object{"id": 1, "format": "the rank is running; pause it first"}}
	case failure.Kind == fault.Cancelled, r.starts() && r.ctx != nil && r.ctx.Err() != nil:
		return "cancelled", nil
	}
	// Braces in a format would be taken for its variables.
	variables := object{"_message": inert(message), "kind": fmt.Sprint(failure.Kind)}
	details := object{"error": object{"id": 1, "format": "{_message}", "variables": variables, "showUser": r.starts()}}
	if failure.Clash != nil {
		details["conflict"] = failure.Clash
	}
	return message, details
}

func (r *request) starts() bool {
	return r.Command == "launch" || r.Command == "attach" || r.Command == "restart"
}

func initialize(r *request, _ *struct{}) work {
	r.mu.Lock()
	// What the client leaves out keeps its default.
	_ = json.Unmarshal(r.Arguments, &r.client)
	r.mu.Unlock()
	r.reply(godap.Capabilities{
		SupportsConfigurationDoneRequest: true, SupportsFunctionBreakpoints: true, SupportsConditionalBreakpoints: true,
		SupportsHitConditionalBreakpoints: true, SupportsLogPoints: true, SupportsInstructionBreakpoints: true,
		SupportsEvaluateForHovers: true, SupportsSetVariable: true, SupportsExceptionInfoRequest: true, SupportsDelayedStackTraceLoading: true,
		SupportsDisassembleRequest: true, SupportsSteppingGranularity: true, SupportsSingleThreadExecutionRequests: true,
		SupportsRestartRequest: true, SupportTerminateDebuggee: true, SupportsCancelRequest: true, SupportsClipboardContext: true,
	}, nil)
	return nil
}

func cancel(r *request, a *godap.CancelArguments) work {
	r.mu.Lock()
	named := r.pending[a.RequestId]
	r.mu.Unlock()
	if a.ProgressId != "" {
		r.cancelStarts()
	} else if named != nil {
		named.cancel()
	}
	return done(nil, nil)
}

// lineShift is what the client's numbers of lines lack, if it counts from 0.
func (s *server) lineShift() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client.LinesStartAt1 {
		return 0
	}
	return 1
}
