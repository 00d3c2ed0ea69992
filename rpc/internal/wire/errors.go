package wire

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"

	"github.com/sourcegraph/jsonrpc2"

	"slipway/definitions/fault"
)

// ErrNoMethod is wrapped by the error for an unknown method.
var ErrNoMethod = errors.New("unknown method")

// These have standard codes of their own, whatever their kind.
var (
	errParse   = errors.New("parse error")
	errRequest = errors.New("invalid request")
)

// ErrorData is the data member of an error reply.
type ErrorData struct {
	Kind     fault.Kind     `json:"kind"`
	Problems fault.Problems `json:"problems,omitempty"`
	// Job is the id of the job that a failed submission left behind.
	Job string `json:"job,omitempty"`
	// Conflict is set if a sync, a build or a fetch was refused, and can be made to go ahead.
	Conflict *fault.Clash  `json:"conflict,omitempty"`
	Advice   *fault.Advice `json:"advice,omitempty" jsonschema:"Set if the message ends with a next step that names a method or a param."`
}

var codes = map[fault.Kind]int{
	fault.Invalid:     jsonrpc2.CodeInvalidParams,
	fault.Cancelled:   -32800, // as in the Language Server Protocol
	fault.NotFound:    -32001,
	fault.Conflict:    -32002,
	fault.Unreachable: -32003,
	fault.Auth:        -32004,
	fault.Rejected:    -32005,
	fault.Unsupported: -32006,
	fault.Limit:       -32007,
}

// codeOf returns the JSON-RPC error code of a kind.
func codeOf(kind fault.Kind) int {
	if code, ok := codes[kind]; ok {
		return code
	}
	return jsonrpc2.CodeInternalError
}

// describe returns the error reply for err.
func describe(err error) *jsonrpc2.Error {
	known := fault.Of(err)
	code := codeOf(known.Kind)
	switch {
	case errors.Is(err, ErrNoMethod):
		code, known.Kind = jsonrpc2.CodeMethodNotFound, fault.NotFound
	case errors.Is(err, errParse):
		code, known.Kind = jsonrpc2.CodeParseError, fault.Invalid
	case errors.Is(err, errRequest):
		code, known.Kind = jsonrpc2.CodeInvalidRequest, fault.Invalid
	}
	// The data is only strings and numbers, so encoding cannot fail.
	data, _ := encode(ErrorData{
		Kind:     known.Kind,
		Problems: known.Problems,
		Job:      known.Job,
		Conflict: known.Clash,
		Advice:   known.Advice(),
	})
	return &jsonrpc2.Error{Code: int64(code), Message: known.Message, Data: &data}
}

// describeSafely is describe for an error from a method's work, whose own methods may panic.
func describeSafely(method string, err error) (described *jsonrpc2.Error) {
	panicked := guard(method, func() error {
		described = describe(err)
		return nil
	})
	if panicked != nil {
		return describe(panicked)
	}
	return described
}

// guard turns a panic in f into an error.
func guard(what string, f func() error) (err error) {
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		// Any value but the runtime's own may quote a message, and so a password.
		cause := fmt.Sprintf("%T", value)
		if failure, ok := value.(runtime.Error); ok {
			cause = failure.Error()
		}
		slog.Error("panic", "in", what, "cause", cause, "stack", string(debug.Stack()))
		err = fault.New(fault.Internal, "%s hit a bug in Slipway; please report it, with the stack printed on stderr", what)
	}()
	return f()
}
