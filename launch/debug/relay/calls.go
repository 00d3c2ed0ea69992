package relay

import (
	"context"
	"errors"
	"io"
	"log"
	"slices"

	"github.com/sourcegraph/jsonrpc2"

	"slipway/launch/debug/gdb"
	"slipway/resourcemgr/jobscript"
)

// Call is a request to a rank's relay.
type Call[P, R any] struct {
	name string
	// ordered is whether later requests wait for this one.
	ordered bool
}

// Nothing is the params or the result of a call that has none.
type Nothing struct{}

// Target says what an attaching relay is to open. One that starts its program ignores it.
type Target struct {
	PID     int    `json:"PID"`
	Program string `json:"Program"`
	Core    string `json:"Core"`
	// OfJob is whether PID is where a job's rank begins, and not the user's own choice.
	OfJob bool `json:"OfJob"`
	// The process of a job is opened only if it has those of these that are set: its start
	// time as in /proc/PID/stat, and the values of its variables SLIPWAY_JOB and SLIPWAY_RANK.
	Started string `json:"Started"`
	Job     string `json:"Job"`
	Rank    *int   `json:"Rank"`
	// Wrapped is set if PID is where the launch's wrapper begins.
	Wrapped jobscript.Wrapped `json:"Wrapped,omitzero"`
	// Variables asks TakeSample for those of the user's innermost frame too.
	Variables bool `json:"Variables,omitempty"`
}

// State is how a session finds a rank.
type State struct {
	Started bool      `json:"Started"`
	Stop    *gdb.Stop `json:"Stop"`
}

// ResumeParams is the params of Resume.
type ResumeParams struct {
	Motion gdb.Motion `json:"Motion"`
	Thread int        `json:"Thread"`
}

// PageParams names part of a thread's frames, or of a container's variables.
type PageParams struct {
	gdb.Container
	Start int `json:"Start"`
	Count int `json:"Count"`

	Format gdb.Format `json:"Format,omitzero"`
}

// EvaluateParams is an expression, or a console command, for a frame.
type EvaluateParams struct {
	// Place is nil for the innermost frame of Function, or else of the user's own code.
	Place    *gdb.Place `json:"Place"`
	Function string     `json:"Function"`
	Text     string     `json:"Text"`
	MayCall  bool       `json:"MayCall"`
	Format   gdb.Format `json:"Format,omitzero"`
}

// Assignment gives a variable a value.
type Assignment struct {
	gdb.Container
	Name  string `json:"Name"`
	Value string `json:"Value"`

	Format gdb.Format `json:"Format,omitzero"`
}

// AssignCall is a call that makes an Assignment, and gives the new value.
type AssignCall = Call[Assignment, gdb.Variable]

// DataParams names a variable of a container, or an expression if the container is only a Place.
type DataParams struct {
	gdb.Container
	Name string `json:"Name"`
}

// InputParams is text for a program's standard input, and whether that input ends after it.
type InputParams struct {
	Text string `json:"Text"`
	End  bool   `json:"End"`
}

// MemoryParams is the params of ReadMemory.
type MemoryParams struct {
	Address uint64 `json:"Address"`
	Count   int    `json:"Count"`
}

// DisassembleParams is the params of Disassemble.
type DisassembleParams struct {
	Address uint64 `json:"Address"`
	Offset  int    `json:"Offset"`
	Count   int    `json:"Count"`
}

// The calls. Most are a method of gdb.Debugger.
var (
	Open           = Call[Target, State]{"open", true}
	SetBreakpoints = Call[[]gdb.Breakpoint, []gdb.Placed]{"breakpoints", true}
	SetFilters     = Call[map[string]bool, Nothing]{"filters", true}
	Run            = Call[bool, Nothing]{"run", true}
	Resume         = Call[ResumeParams, Nothing]{"resume", true}
	Set            = Call[Assignment, Nothing]{"set", true}
	Pause          = Call[Nothing, Nothing]{"pause", false}
	Stack          = Call[PageParams, gdb.Stack]{"stack", false}
	Variables      = Call[PageParams, []gdb.Variable]{"variables", false}
	Assign         = AssignCall{"assign", true}
	Evaluate       = Call[EvaluateParams, gdb.Variable]{"evaluate", false}
	Console        = Call[EvaluateParams, string]{"console", false}
	Disassemble    = Call[DisassembleParams, []gdb.Instruction]{"disassemble", false}
	ReadSource     = Call[string, string]{"source", false}
	// TakeSample attaches only for that moment, if the relay has not opened anything.
	TakeSample = Call[Target, Sample]{"sample", false}
	Detach     = Call[Nothing, Nothing]{"detach", false}
	Kill       = Call[Nothing, Nothing]{"kill", false}

	// AssignExpression is Assign for a container that is only a Place.
	AssignExpression = AssignCall{"assignExpression", true}
	ReadMemory       = Call[MemoryParams, gdb.Memory]{"memory", false}
	DescribeData     = Call[DataParams, gdb.Data]{"data", false}
	Input            = Call[InputParams, Nothing]{"input", true}

	Statistics = Call[EvaluateParams, gdb.Statistics]{"statistics", false}
	Locals     = Call[EvaluateParams, []gdb.Variable]{"locals", false}

	CompleteExpression = Call[EvaluateParams, []gdb.Completion]{"completeExpression", false}
	CompleteCommand    = Call[EvaluateParams, []gdb.Completion]{"completeCommand", false}
)

// callsBefore6 names all calls of the protocols 2 to 5. Any other call is new in protocol 6.
var callsBefore6 = []string{
	"open", "breakpoints", "run", "resume", "set", "pause", "stack", "variables", "assign", "evaluate", "console",
	"disassemble", "source", "sample", "detach", "kill",
}

// KnownTo reports whether the relay that has said hello has this call. One before protocol 6 would never answer
// a call that it lacks.
func (c Call[P, R]) KnownTo(hello Hello) bool {
	return !hello.IsOlder() || slices.Contains(callsBefore6, c.name)
}

// IsOlder reports whether the relay's protocol is one before 6. It then passes over Target.Variables and
// Breakpoint.Printf.
func (h Hello) IsOlder() bool { return h.Version < 6 }

// ErrOlderRelay is the error of a call that a job's relay lacks.
var ErrOlderRelay = errors.New(
	"the job was submitted by an older version of Slipway, whose debug relay cannot do this; submit it again")

// The error codes for gdb.ErrRunning, ErrGone and ErrOtherProcess.
const (
	codeRunning      = 1
	codeGone         = 2
	codeOtherProcess = 3
)

// ErrOtherProcess is the error of a Target whose pid is not the job's process.
var ErrOtherProcess = errors.New("it has ended, or is on another node; the process that has its pid is left alone")

// ErrGone is the error of a call whose rank or relay has ended.
var ErrGone = errors.New("it has ended")

// Send sends the call at once, so that calls keep their order, and returns the function that waits for its result.
func (c Call[P, R]) Send(conn *jsonrpc2.Conn, params P) func(context.Context) (R, error) {
	waiter, errSend := conn.DispatchCall(context.Background(), c.name, params)
	return func(ctx context.Context) (result R, err error) {
		if errSend != nil {
			return result, ErrGone
		}
		err = waiter.Wait(ctx, &result)
		reply, refused := errors.AsType[*jsonrpc2.Error](err)
		switch {
		case refused && reply.Code == codeRunning:
			err = gdb.ErrRunning
		case refused && reply.Code == codeGone, errors.Is(err, jsonrpc2.ErrClosed):
			err = ErrGone
		case refused && reply.Code == codeOtherProcess:
			err = ErrOtherProcess
		case refused:
			err = errors.New(reply.Message)
		}
		return result, err
	}
}

// Connect speaks the calls on a stream. The handler gets the other end's messages in order:
// at a session, each is a notification with a gdb.Event.
func Connect(stream io.ReadWriteCloser, handler jsonrpc2.Handler) *jsonrpc2.Conn {
	noLog := jsonrpc2.SetLogger(log.New(io.Discard, "", 0))
	return jsonrpc2.NewConn(context.Background(), jsonrpc2.NewPlainObjectStream(stream), handler, noLog)
}
