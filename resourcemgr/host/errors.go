package host

import (
	"fmt"

	"slipway/definitions/fault"
)

// NotInstalled is the error for a command whose program the host does not have.
type NotInstalled struct{ Program, Host string }

func (e *NotInstalled) Error() string {
	return e.Program + " is not installed on " + e.Host + ", or not in PATH there; a manager's setup can add its folder"
}

// Unwrap gives the error its kind.
func (e *NotInstalled) Unwrap() error { return &fault.Error{Kind: fault.Unreachable} }

// NotPlain is the error for reading a folder, a named pipe or a device.
func NotPlain(path string) error {
	return fault.New(fault.Unsupported, "%s is not a plain file, so it cannot be read", path)
}

// NoInput is the error for a command that was not started, because its Stdin cannot be read.
func NoInput(command Command, hostName string) error {
	return fault.New(fault.Conflict, "cannot read %s on %s, which is the input of %s",
		command.Stdin, hostName, command.Argv[0])
}

// NoAnswer is the error for a command that was ended before it had answered. It wraps the context's error.
func NoAnswer(command Command, cause error) error {
	return fmt.Errorf("%s gave no answer within %v: %w", command.Argv[0], command.TimeLimit(), cause)
}
