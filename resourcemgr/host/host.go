// Package host runs commands and keeps files on the machine that a manager uses.
// Paths are absolute, and every method that takes several does them in one go.
package host

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"slipway/definitions/shell"
	"slipway/resourcemgr/jobscript"
)

// MaxRead is the most that Read returns of one file.
const MaxRead = 64 << 20

// defaultTimeout is for a command that names none.
const defaultTimeout = 2 * time.Minute

// Files is a host's file system.
type Files interface {
	// Write makes private files, and the folders above them.
	Write(ctx context.Context, files ...File) error
	// Read returns up to MaxRead bytes of each plain file. One that is absent is zero.
	Read(ctx context.Context, paths ...string) ([]jobscript.File, error)
	// ReadAt returns up to limit bytes of a plain file, and its size. A negative
	// offset counts from the end. An absent file is empty.
	ReadAt(ctx context.Context, path string, offset int64, limit int) (data []byte, size int64, err error)
	// List returns the names in a folder. An absent folder is empty.
	List(ctx context.Context, folder string) ([]string, error)
	// Remove deletes a file, or a folder and all in it.
	Remove(ctx context.Context, path string) error
}

// Host is a machine, with the environment that its commands get.
type Host interface {
	Files
	// Name and User are for messages and for the scheduler's queries.
	Name() string
	User() string
	// Node is the machine's own name, which differs between the login nodes behind one alias.
	Node() string
	Getenv(name string) string
	// Environ is all that Getenv knows.
	Environ() Environment
	// Sh is a POSIX shell that passes on all of the environment, or empty if any does.
	Sh() string
	// Lacks returns those of the programs that are not in PATH.
	Lacks(ctx context.Context, programs ...string) ([]string, error)

	// Run waits for a command. If it is ended for taking too long, the error wraps context.DeadlineExceeded.
	Run(ctx context.Context, command Command, stdout io.Writer) (Result, error)
	// Detach starts a command that outlives Slipway.
	Detach(ctx context.Context, command Command) (pid int, err error)
	// Terminal starts a command on a terminal of its own.
	Terminal(ctx context.Context, command Command) (Terminal, error)
	// Stream runs an sh script as the leader of a process group, before the manager's
	// setup and with no time limit. When ctx ends, so does its input. stdin may be nil.
	Stream(ctx context.Context, script string, agent AgentOffer, stdin io.Reader, stdout io.Writer) (Result, error)
	// Converse is Stream for a command, which gets the manager's setup.
	Converse(ctx context.Context, command Command, stdin io.Reader, stdout io.Writer) (Result, error)
	// Watch removes the files that appear in a folder, and then passes their names
	// to take, until ctx ends. It leaves folders and hidden files alone. While no
	// file is expected, it may look seldom.
	Watch(ctx context.Context, folder string, expected func() bool, take func(names []string)) error
}

// File is something to write. A Path that ends in a slash is a folder.
type File struct {
	Path string
	Data []byte
	Mode WriteMode
}

// WriteMode says what becomes of a file that exists.
type WriteMode int

// The ways to write. Only with Keep is a reader sure to see all of the file or none.
const (
	Replace WriteMode = iota
	Keep
	Append
)

// Command is a program to run. No shell reads any part of it.
type Command struct {
	Argv []string
	// Dirs are where it may run: the first that exists is used.
	Dirs []string
	// Stdin is a file, or empty for no input.
	Stdin string
	// Env holds NAME=value. Unset holds names, where a final * stands for any ending.
	Env, Unset []string
	// Timeout bounds Run. It is two minutes by default.
	Timeout time.Duration
	// BeforeSetup is for the environment as it was before the manager's setup.
	BeforeSetup bool
	// Agent is heeded only by Terminal.
	Agent AgentOffer
}

// AgentOffer lets a command on another host use the user's SSH agent, if ForwardAgent says so.
type AgentOffer struct {
	// Env is that of the process that asks, in which the agent is found.
	Env Environment
}

// NoAgent offers none.
var NoAgent AgentOffer

// OfferAgent offers the agent of this process.
func OfferAgent() AgentOffer { return AgentOffer{Env: os.Environ()} }

// Result is how a command ended.
type Result struct {
	ExitCode int
	// Killed is whether a signal ended it, so that its exit code is not an answer.
	Killed bool
	// Stderr may have lost the newlines at its end.
	Stderr string
}

// Terminal is a running command's terminal. Reading ends when the command has,
// and closing hangs it up.
type Terminal interface {
	io.ReadWriteCloser
	Resize(rows, columns int) error
}

// TimeLimit returns how long Run lets the command take.
func (c *Command) TimeLimit() time.Duration { return cmp.Or(c.Timeout, defaultTimeout) }

// Hides reports whether Unset covers a variable, given as NAME=value.
func (c *Command) Hides(variable string) bool { return shell.Hides(c.Unset, variable) }

// Environment holds NAME=value. The last of one name counts.
type Environment []string

// Get returns a variable's value, which is empty if it is not set.
func (e Environment) Get(name string) string {
	for _, variable := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// NeedsBash reports whether dash would drop a variable, as it does bash's exported functions, such as module.
func (e Environment) NeedsBash() bool {
	return slices.ContainsFunc(e, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !shell.IsVariableName(name)
	})
}

// Bash is the shell for an environment that needs it.
const Bash = "/bin/bash"
