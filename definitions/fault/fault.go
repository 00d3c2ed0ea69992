// Package fault classifies errors by what the caller can do about them. It is
// the lowest package, so that every layer can name the kind that reaches the wire.
package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// Kind is the value of data.kind in an error reply.
type Kind string

// The kinds of error.
const (
	Invalid     Kind = "invalid"
	NotFound    Kind = "notFound"
	Conflict    Kind = "conflict"
	Unreachable Kind = "unreachable"
	Auth        Kind = "auth"
	Rejected    Kind = "rejected"
	Unsupported Kind = "unsupported"
	Limit       Kind = "limit"
	Cancelled   Kind = "cancelled"
	Internal    Kind = "internal"
)

// Choices returns the kinds of error.
func (Kind) Choices() []string {
	return []string{
		string(Invalid), string(NotFound), string(Conflict), string(Unreachable), string(Auth),
		string(Rejected), string(Unsupported), string(Limit), string(Cancelled), string(Internal),
	}
}

// Error is a failure of a known kind.
type Error struct {
	Kind     Kind
	Message  string
	Problems Problems
	// Job is the id of the job that a failed submission left behind.
	Job string
	// Clash is set for a Conflict that the request can be changed to get past.
	Clash *Clash

	cause       error
	recommended recommendation
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// New formats an error of the given kind. The format may wrap a cause with %w.
func New(kind Kind, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Message: cause.Error(), cause: cause, recommended: recommendationAmong(args)}
}

// Of classifies any error, keeping its whole message.
func Of(err error) *Error {
	result := Error{Kind: Internal, cause: err}
	if known, ok := errors.AsType[*Error](err); ok {
		result = *known
	}
	result.Message = err.Error()
	switch {
	case result.Kind != Internal:
	case errors.Is(err, context.Canceled):
		result.Kind, result.Message = Cancelled, "the request was cancelled; its job, if it has one, goes on"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		result.Kind = Limit
		result.Message += "; free some space there and try again"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		result.Kind = Conflict
	}
	return &result
}

// Is reports whether err is of the given kind.
func Is(err error, kind Kind) bool { return err != nil && Of(err).Kind == kind }
