// Package console is the debugger's command line for all ranks of a job. It turns gdb's everyday words into requests
// of the Debug Adapter Protocol, so it has the same session as an editor, and it merges what the ranks have to say.
//
// One goroutine does all the work. Whenever it waits, it does so in Console.wait, which takes in the session's events.
package console

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"strings"
	"time"

	"slipway/cmd/slipway/internal/lineinput"
	"slipway/launch/rankset"
)

// Options says what a console debugs, and where it talks to the user.
type Options struct {
	// Request is launch or attach, and Arguments are its own.
	Request   string
	Arguments map[string]any

	In, Out, Err *os.File
	// History is the file that keeps earlier commands.
	History string
	// Printable makes a line without tabs harmless to a terminal.
	Printable func(string) string
}

// Outcome is how a console has ended.
type Outcome struct {
	// JobEnded is whether the last job, or its ranks, have ended by themselves.
	JobEnded bool
	// ExitCode is the program's, if it has ended with one.
	ExitCode *int
	// Failed is whether a command from a pipe has failed.
	Failed bool
}

// Console is one connection to the debug adapter.
type Console struct {
	// ctx ends when the console is to leave at once.
	ctx     context.Context
	options Options
	adapter *adapter
	screen  *screen
	input   *lineinput.Reader

	interrupts  chan struct{}
	completions chan completion
	// interrupted is whether Ctrl-C has been pressed, and is yet to be acted on.
	interrupted bool
	// reading delivers the line that is being typed, if there is one, and typed holds it once it has come.
	reading <-chan lineinput.Line
	typed   *lineinput.Line

	program
	focus       rankset.Set
	selected    selection
	listing     listing
	breakpoints breakpoints
	actions     actions
	catches     catches
	displays    displays

	// repeat is what an empty line does.
	repeat string
	// sourcing counts the files of commands that are being read.
	sourcing                int
	noConfirm, failed, over bool
}

// New returns a console on a connection to the adapter. Close must follow.
func New(ctx context.Context, conn io.ReadWriteCloser, options Options) *Console {
	return &Console{
		ctx:         ctx,
		options:     options,
		adapter:     newAdapter(conn),
		screen:      &screen{out: options.Out, err: options.Err, printable: options.Printable},
		interrupts:  make(chan struct{}, 1),
		completions: make(chan completion),
		program:     program{ranks: map[int]*stop{}},
	}
}

// Start launches or attaches, which may take hours in a queue. It leaves the terminal as it is.
func (c *Console) Start() error {
	err := c.do("initialize", object{
		"clientID":        "slipway",
		"adapterID":       "slipway",
		"linesStartAt1":   true,
		"columnsStartAt1": true,
	})
	if err != nil {
		return err
	}
	return c.begin(c.options.Request, c.options.Arguments)
}

// Job returns the id of the latest job, which may have been refused.
func (c *Console) Job() string { return c.job }

// OpenInput takes over standard input until Close, and returns it for those who have a question.
func (c *Console) OpenInput() *lineinput.Reader {
	c.input = lineinput.Open(lineinput.Options{
		In:        c.options.In,
		Out:       c.options.Out,
		Err:       c.options.Err,
		History:   c.options.History,
		Complete:  c.awaitCompletion,
		Interrupt: c.Interrupt,
	})
	c.screen.out, c.screen.err = c.input.Writer(c.options.Out), c.input.Writer(c.options.Err)
	log.SetOutput(c.screen.err)
	return c.input
}

// Interrupt acts as Ctrl-C. Any goroutine may call it.
func (c *Console) Interrupt() {
	select {
	case c.interrupts <- struct{}{}:
	default:
	}
}

// Run takes commands until the user leaves, or the input ends. Start and OpenInput come first.
func (c *Console) Run() error {
	c.complain(c.awaitStart())
	for !c.isDone() {
		line, err := c.readCommand()
		switch {
		case c.isDone():
		case errors.Is(err, io.EOF) && c.actions.recording != nil:
			c.complain(c.actions.abandon())
		case errors.Is(err, io.EOF):
			c.complain(c.quit(invocation{}))
		case err != nil:
			return err
		default:
			c.complain(c.execute(c.remember(line)))
		}
	}
	return c.failure()
}

// Close ends the session, unless quit or detach has, and gives the terminal back.
func (c *Console) Close() (Outcome, error) {
	if c.input != nil {
		c.input.Close()
		c.screen.out, c.screen.err = c.options.Out, c.options.Err
		log.SetOutput(c.options.Err)
	}
	defer c.adapter.close()
	outcome := Outcome{JobEnded: c.ended && !c.killed, ExitCode: c.exitCode, Failed: c.failed}
	if c.over || c.adapter.gone {
		return outcome, nil
	}
	// Whatever has stopped the console must not keep it from ending the job.
	c.ctx, c.screen.broken = context.WithoutCancel(c.ctx), nil
	return outcome, c.leave(!c.attached())
}

func (c *Console) attached() bool { return c.options.Request == "attach" }

// isDone reports whether the user has left, or what was attached to has ended.
func (c *Console) isDone() bool { return c.over || c.ended && c.attached() }

// attended reports whether the command at hand has been typed by a person.
func (c *Console) attended() bool { return c.input.Attended() && c.sourcing == 0 }

// failure returns what keeps the console from going on, or nil.
func (c *Console) failure() error {
	switch {
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case c.adapter.gone && !c.over:
		return errors.New("the debug session has gone")
	}
	return c.screen.broken
}

// complain prints a command's error.
func (c *Console) complain(err error) {
	if err != nil && c.failure() == nil {
		c.screen.note("%v", err)
		c.failed = c.failed || !c.input.Attended()
	}
}

// wait waits for one thing to happen, and takes it in. With typing, that may be a line or a Tab.
func (c *Console) wait(timer <-chan time.Time, typing bool) (timedOut bool, err error) {
	if err := c.failure(); err != nil {
		return false, err
	}
	var lines <-chan lineinput.Line
	var completions <-chan completion
	if typing {
		lines, completions = c.reading, c.completions
	}
	select {
	case m, open := <-c.adapter.messages:
		c.adapter.gone = !open
		c.receive(m)
		// Thousands of ranks stop in a burst. What follows a response must wait until that has been acted on.
		for waiting := len(c.adapter.messages); waiting > 0 && m.Type != "response"; waiting-- {
			m = <-c.adapter.messages
			c.receive(m)
		}
	case <-c.interrupts:
		c.interrupted = true
	case line := <-lines:
		c.reading, c.typed = nil, &line
	case wanted := <-completions:
		wanted.answer <- c.complete(wanted.text)
	case <-timer:
		return true, nil
	case <-c.ctx.Done():
	}
	return false, nil
}

// prompt shows a prompt, for a new line or for the one that is being typed.
func (c *Console) prompt(text string) {
	if c.reading != nil {
		c.input.SetPrompt(text)
		return
	}
	if c.input.Attended() {
		c.screen.endLine()
	}
	c.reading = c.input.Begin(text)
}

// takeLine returns the line that has been typed, if one has.
func (c *Console) takeLine() (line *lineinput.Line) {
	line, c.typed = c.typed, nil
	if line != nil && c.input.Attended() {
		c.screen.midLine = nil
	}
	if line == nil || !errors.Is(line.Err, lineinput.ErrInterrupted) {
		return line
	}
	// The Ctrl-C that has ended this line must not be left for the next command.
	select {
	case <-c.interrupts:
		c.interrupted = true
	default:
	}
	return nil
}

// readCommand waits for a line. Meanwhile it reports the ranks that stop, and pauses them at Ctrl-C.
func (c *Console) readCommand() (string, error) {
	var settled <-chan time.Time
	for {
		if line := c.takeLine(); line != nil {
			return line.Text, line.Err
		}
		if c.interrupted {
			c.interrupted = false
			c.complain(c.actions.abandon())
			c.complain(c.pauseAtPrompt())
			continue
		}
		if c.actions.recording == nil {
			c.runActions()
		}
		if c.isDone() {
			return "", io.EOF
		}
		if c.hasNews() && settled == nil {
			settled = time.After(settleTime)
		}
		c.prompt(c.promptText())
		timedOut, err := c.wait(settled, true)
		if err != nil {
			return "", err
		}
		if timedOut || (c.hasNews() && len(c.running(nil)) == 0) {
			settled = nil
			c.complain(c.report())
		}
	}
}

// remember adds a typed line to the history, and returns the command that it stands for.
func (c *Console) remember(line string) string {
	if !c.input.Attended() {
		return line
	}
	if strings.TrimSpace(line) == "" {
		return c.repeat
	}
	c.input.Remember(line)
	return line
}
