package hosttest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"slipway/resourcemgr/host"
)

// Program stands for an executable, and returns its exit code. ctx ends when a real process
// would be killed or hung up on: at the command's timeout, or at the end of the test.
type Program func(ctx context.Context, p *Process) (exitCode int)

// Killed is what a Program returns to end as if by a signal.
const Killed = -1

// Process is what a Program is given.
type Process struct {
	PID  int
	Argv []string
	Env  host.Environment
	// Dir is the first of the command's folders that exists, or else Home.
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Disk           *Disk

	lost error
}

// LoseAnswer makes the caller get err instead of the program's result, as when a link breaks
// while a command runs.
func (p *Process) LoseAnswer(err error) { p.lost = err }

// Prints returns a program that prints a text and succeeds.
func Prints(stdout string) Program {
	return func(_ context.Context, p *Process) int {
		_, _ = io.WriteString(p.Stdout, stdout)
		return 0
	}
}

// Fails returns a program that complains on standard error and exits with a code.
func Fails(exitCode int, stderr string) Program {
	return func(_ context.Context, p *Process) int {
		_, _ = io.WriteString(p.Stderr, stderr)
		return exitCode
	}
}

// Call is a command that was started. That of Stream is /bin/sh -c SCRIPT.
type Call struct {
	host.Command
	Operation Operation
}

// Install adds or replaces a program, and nil removes one. One with a plain name is also found
// in /bin and /usr/bin. Stream runs the program "sh".
func (f *Fake) Install(name string, program Program) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.programs[name] = program
}

// Calls returns the commands that have been started, oldest first.
func (f *Fake) Calls() []Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.calls)
}

// Ran returns the argv of each command that has started a program, oldest first.
func (f *Fake) Ran(program string) [][]string {
	var argvs [][]string
	for _, call := range f.Calls() {
		if call.Argv[0] == program || path.Base(call.Argv[0]) == program {
			argvs = append(argvs, call.Argv)
		}
	}
	return argvs
}

// find returns nil for a program that is not installed.
func (f *Fake) find(name string) Program {
	f.mu.Lock()
	defer f.mu.Unlock()
	folder, base := path.Split(name)
	if f.programs[name] == nil && (folder == "/bin/" || folder == "/usr/bin/") {
		return f.programs[base]
	}
	return f.programs[name]
}

// Lacks implements host.Host.
func (f *Fake) Lacks(ctx context.Context, programs ...string) ([]string, error) {
	if err := f.admit(ctx, Lacks); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(programs), func(name string) bool { return f.find(name) != nil }), nil
}

// child is a program that has been started.
type child struct {
	process *Process
	stderr  bytes.Buffer
	kill    context.CancelFunc
	// ended is closed once the program has returned. Only then may stderr and exitCode be read.
	ended    chan struct{}
	exitCode int
}

// start runs a command's program in a goroutine. ctx bounds only the start.
func (f *Fake) start(ctx context.Context, call Call, stdin io.Reader, stdout io.Writer) (*child, error) {
	if err := f.admit(ctx, call.Operation); err != nil {
		return nil, err
	}
	program := f.find(call.Argv[0])
	if program == nil {
		return nil, &host.NotInstalled{Program: call.Argv[0], Host: Name}
	}
	p, err := f.prepare(call.Command, stdin)
	if err != nil {
		return nil, err
	}
	c := &child{process: p, ended: make(chan struct{})}
	p.Stdout, p.Stderr = stdout, &c.stderr
	if call.Operation == Terminal {
		p.Stderr = stdout
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.life.Err() != nil {
		return nil, ErrUnreachable
	}
	f.lastPID++
	p.PID = f.lastPID
	call.Argv = slices.Clone(call.Argv)
	f.calls = append(f.calls, call)
	life, kill := context.WithCancel(f.life)
	c.kill = kill
	f.running.Go(func() {
		defer close(c.ended)
		defer kill()
		// A program that waits for input must end too.
		if input, isPipe := stdin.(*pipe); isPipe {
			context.AfterFunc(life, input.close)
		}
		c.exitCode = program(life, p)
	})
	return c, nil
}

// prepare works out a command's folder, variables and input.
func (f *Fake) prepare(command host.Command, stdin io.Reader) (*Process, error) {
	p := &Process{Argv: slices.Clone(command.Argv), Dir: Home, Stdin: stdin, Disk: f.Disk}
	for _, dir := range command.Dirs {
		if found, _ := f.Disk.lookUp(dir); found.isFolder {
			p.Dir = dir
			break
		}
	}
	inherited := slices.DeleteFunc(f.Environ(), command.Hides)
	p.Env = slices.Concat(inherited, command.Env, []string{"PWD=" + p.Dir})
	if command.Stdin != "" && command.Stdin != "/dev/null" {
		file, exists := f.Disk.lookUp(command.Stdin)
		if !exists {
			return nil, host.NoInput(command, Name)
		}
		p.Stdin = bytes.NewReader(file.data)
	}
	return p, nil
}

// wait returns how the program ended, or kills it if ctx ends first.
func (c *child) wait(ctx context.Context) (host.Result, error) {
	select {
	case <-ctx.Done():
		c.kill()
		return host.Result{}, ctx.Err()
	case <-c.ended:
	}
	if c.process.lost != nil {
		return host.Result{}, c.process.lost
	}
	return host.Result{ExitCode: c.exitCode, Killed: c.exitCode == Killed, Stderr: c.stderr.String()}, nil
}

// runToEnd starts a command and waits for it. Once it has returned, nothing more is written to stdout.
func (f *Fake) runToEnd(ctx context.Context, call Call, stdin io.Reader, stdout io.Writer) (host.Result, error) {
	output := host.NewGate(stdout)
	defer output.Shut()
	c, err := f.start(ctx, call, stdin, output)
	if err != nil {
		return host.Result{}, err
	}
	return c.wait(ctx)
}

// Run implements host.Host.
func (f *Fake) Run(ctx context.Context, command host.Command, stdout io.Writer) (host.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, command.TimeLimit())
	defer cancel()
	result, err := f.runToEnd(ctx, Call{command, Run}, strings.NewReader(""), stdout)
	if errors.Is(err, context.DeadlineExceeded) {
		return result, host.NoAnswer(command, err)
	}
	return result, err
}

// Detach implements host.Host. The program runs until it returns or the test ends.
func (f *Fake) Detach(ctx context.Context, command host.Command) (int, error) {
	c, err := f.start(ctx, Call{command, Detach}, strings.NewReader(""), io.Discard)
	if err != nil {
		return 0, err
	}
	return c.process.PID, nil
}

// Stream implements host.Host.
func (f *Fake) Stream(
	ctx context.Context, script string, _ host.AgentOffer, stdin io.Reader, stdout io.Writer,
) (host.Result, error) {
	command := host.Command{Argv: []string{"/bin/sh", "-c", script}, BeforeSetup: true}
	return f.converse(ctx, Call{command, Stream}, stdin, stdout)
}

// Converse implements host.Host.
func (f *Fake) Converse(
	ctx context.Context, command host.Command, stdin io.Reader, stdout io.Writer,
) (host.Result, error) {
	return f.converse(ctx, Call{command, Converse}, stdin, stdout)
}

func (f *Fake) converse(ctx context.Context, call Call, stdin io.Reader, stdout io.Writer) (host.Result, error) {
	input := newPipe()
	defer input.close()
	go func() {
		defer input.close()
		if stdin != nil {
			_, _ = io.Copy(input, stdin)
		}
	}()
	return f.runToEnd(ctx, call, input, stdout)
}
