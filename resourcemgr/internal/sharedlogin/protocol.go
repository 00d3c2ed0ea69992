package sharedlogin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/sshlink"
	"slipway/resourcemgr/jobscript"
)

// Every version of Slipway sends and answers these two requests, whose payload is a subject in JSON.
const (
	statusRequest = "status"
	logOutRequest = "log-out"
)

// subject says which holders a request is for: those that have the destination, or were asked for the route.
type subject struct {
	Route       Route
	Destination string
}

// The rest of this file is only for processes with the same protocol.

// revision must grow with a change in what a message means, or in what a host does, if the two ends must agree on it.
const revision = 2

// protocol changes with revision, and by itself with the form of any message.
var protocol = sync.OnceValue(func() string {
	digest := sha256.New()
	for _, message := range []any{request{}, reply{}, answer{}, lostLink{}} {
		describe(digest, reflect.TypeOf(message))
	}
	return fmt.Sprintf("%d-%.8x", revision, digest.Sum(nil))
})

// The requests on a connection.
const (
	// attachRequest makes a process a user of the holder, unless that is ending. leaveRequest undoes it.
	// Its payload is a bool, which is true from the process that started the holder.
	attachRequest = "attach"
	leaveRequest  = "leave"
	// lostNotice carries a lostLink to each user. After loggedOutNotice the holder hangs up.
	lostNotice      = "lost"
	loggedOutNotice = "logged-out"
)

// The requests on the channel of a call.
const (
	typeRequest   = "type"
	resizeRequest = "resize"
	// takeRequest gives a watcher names, and is answered once it has dealt with them.
	takeRequest = "take"
)

// A method is the kind of a call's channel. The user sends a request, and then writes any input to the channel. The
// holder writes any output to it, and replies to its standard error.
const (
	openMethod     = "open"
	learnMethod    = "learn"
	writeMethod    = "write"
	readMethod     = "read"
	readAtMethod   = "readAt"
	listMethod     = "list"
	removeMethod   = "remove"
	lacksMethod    = "lacks"
	runMethod      = "run"
	detachMethod   = "detach"
	streamMethod   = "stream"
	converseMethod = "converse"
	terminalMethod = "terminal"
	watchMethod    = "watch"
)

// smallRequest is the size up to which a request comes with the offer of its channel, and so need not wait for that
// to be accepted. A larger one is written to the channel.
const smallRequest = 32 << 10

// request has the arguments of any method.
type request struct {
	// Link is the number of the link that learnMethod is for. Host is the handle that it gave, for the methods after it.
	Link, Host int

	Open  opening
	Setup setup
	// Recall accepts what was learnt earlier.
	Recall bool

	Path    string
	Names   []string
	Files   []host.File
	Offset  int64
	Limit   int
	Script  string
	Agent   host.AgentOffer
	Command host.Command
}

// opening is a Want, as the holder needs it.
type opening struct {
	Route   Route
	Manager string
	Mode    Mode
	// Keep is negative for the default.
	Keep      time.Duration
	PID       int
	Variables []string
	Folder    string
}

// setup is what a manager adds to the account's login shell.
type setup struct{ Shell, Code string }

// reply has the results of any method.
type reply struct {
	Error *failure
	// Lost is set if the call's link has died, so that the caller knows that by the time it sees Error.
	Lost *failure

	// A reply to openMethod that has Prompt or Asking is not the last. The user writes an answer to a Prompt.
	Prompt *sshlink.Prompt
	// Asking is the id of another process, which has been asked a question.
	Asking   int
	Link     int
	Prompted bool
	Found    bool

	Facts  facts
	Names  []string
	Files  []jobscript.File
	Data   []byte
	Size   int64
	Result host.Result
	PID    int
}

type answer struct {
	Given bool
	Text  string
}

// facts is what a host tells without being asked again.
type facts struct {
	Handle               int
	Name, User, Node, Sh string
	Env                  host.Environment
	// Recalled is whether they are from before the request.
	Recalled bool
}

type lostLink struct {
	Link  int
	Error failure
}

type windowSize struct{ Rows, Columns uint32 }

// failure is an error on its way, with all that callers look for in one.
type failure struct {
	Kind         fault.Kind
	Message      string
	Problems     fault.Problems
	NotInstalled *host.NotInstalled
	TimedOut     bool
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	known := fault.Of(err)
	f := &failure{
		Kind:     known.Kind,
		Message:  err.Error(),
		Problems: known.Problems,
		TimedOut: errors.Is(err, context.DeadlineExceeded),
	}
	f.NotInstalled, _ = errors.AsType[*host.NotInstalled](err)
	return f
}

func (f *failure) err() error {
	if f == nil {
		return nil
	}
	if f.NotInstalled != nil && f.NotInstalled.Error() == f.Message {
		return f.NotInstalled
	}
	err := fault.New(f.Kind, "%s", f.Message)
	if f.TimedOut {
		// The precision leaves out the cause's own words, which the message has.
		err = fault.New(f.Kind, "%s%.0w", f.Message, context.DeadlineExceeded)
	}
	err.Problems = f.Problems
	return err
}
