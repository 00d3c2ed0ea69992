package remote

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/sshlink"
	"slipway/resourcemgr/jobscript"
)

const (
	readScript = `IFS= read -r slipway_code && eval "$slipway_code"`
	skipLine   = `read -r slipway_code; `
	sendAgain  = "slipway-wants-its-script-again"

	readFromTerminal = `slipway_modes=$(stty -g); stty raw -echo; echo; echo ` + terminalReady + `; ` +
		`IFS= read -r slipway_code && stty "$slipway_modes" && eval "$slipway_code"`
	terminalReady = "slipway-reads-its-command"
)

// These are all that the login shell gets to see, and they mean the same to sh, csh and fish.
//
// A start-up file may replace that shell, as with "exec zsh" in .bashrc. The new shell knows nothing of the session's
// command, and takes its own from the input. So the first line of the input is a command for it, which sh skips.
var (
	bootstrap = jobscript.BecomeSh(skipLine + readScript)
	// The new shell may have read ahead, so the script is sent again, after a line with sendAgain.
	// The test has no exclamation mark, which csh would expand.
	secondBootstrap = jobscript.BecomeSh(`echo; echo ` + sendAgain + `; ` +
		`while read -r slipway_code && [ "$slipway_code" = "${slipway_code#` + sendAgain + `}" ]; do :; done; ` +
		readScript)

	terminalBootstrap = jobscript.BecomeSh(skipLine + readFromTerminal)
	// The blank keeps this out of the history of most shells.
	secondTerminalBootstrap = " " + jobscript.BecomeSh(readFromTerminal)
)

// startTimeout is for the login shell's start-up files, which run for each session.
const startTimeout = 2 * time.Minute

// channel is a session in which sh has started a script, and has got past the banners.
type channel struct {
	session sshlink.Session
	stdin   io.WriteCloser
	stdout  *bufio.Reader
	// ended closes when the server has ended the session, and exit then says how, unless exitErr is set.
	ended   chan struct{}
	exit    sshlink.Exit
	exitErr error
	// stderr may be read once ended is closed. The script's own errors follow the mark.
	stderr fault.Tail
	// mark is random text that separates the parts of the session's output.
	mark    string
	closing sync.Once
}

// sessionOptions says what a session has beside its streams.
type sessionOptions struct {
	// use is set for a private session.
	use      use
	terminal bool
	// agent is the socket of the agent that is forwarded to it, or empty.
	agent string
}

// start runs a script in a new session, whose place in the pool the caller has
// taken. freePlace gives that back, and is called however this ends.
func (l *Link) start(script string, options sessionOptions, freePlace func()) (*channel, error) {
	c := &channel{ended: make(chan struct{}), mark: rand.Text()}
	command := sshlink.Command{Line: bootstrap, Terminal: options.terminal, Agent: options.agent, Stderr: &c.stderr}
	if options.terminal {
		command.Line = terminalBootstrap
	}
	session, err := l.newSession(command)
	if err != nil {
		freePlace()
		return nil, err
	}
	c.session, c.stdin, c.stdout = session, session.Stdin(), bufio.NewReaderSize(session.Stdout(), 64<<10)
	timeout := time.AfterFunc(startTimeout, c.close)
	defer timeout.Stop()
	scriptStarted := make(chan bool, 1)
	go func() {
		c.exit, c.exitErr = session.Wait()
		close(c.ended)
		if <-scriptStarted {
			l.change(func() { l.lastEnd = time.Now() })
		}
		freePlace()
	}()
	var banner fault.Tail
	err = c.sendScript(script, options, &banner)
	scriptStarted <- err == nil
	if err != nil {
		c.close()
		<-c.ended
		return nil, l.earlyEnd(banner.String() + c.stderr.String())
	}
	return c, nil
}

// newSession tries again after a refusal, because the server frees a session a moment after it has told of its end.
func (l *Link) newSession(command sshlink.Command) (sshlink.Session, error) {
	session, err := l.login.Start(command)
	for pause := 20 * time.Millisecond; fault.Is(err, fault.Limit) && pause < 100*time.Millisecond; pause *= 2 {
		time.Sleep(pause)
		session, err = l.login.Start(command)
	}
	return session, err
}

// sendScript sends the script as one line, so that none of it runs unless all of it arrives.
// What the session prints before the script has started goes to banner.
func (c *channel) sendScript(script string, options sessionOptions, banner io.Writer) error {
	script = `printf '\n%s\n' ` + c.mark + "\n" + script
	if options.terminal {
		if err := c.send(secondTerminalBootstrap+"\n", banner, terminalReady); err != nil {
			return err
		}
		return c.send(firstLine(options.prologue()+script), banner, c.mark)
	}
	script = firstLine(options.prologue() + "printf " + c.mark + " >&2\n" + script)
	_, errWrite := io.WriteString(c.stdin, secondBootstrap+"\n"+script)
	found, errRead := copyUntilAny(banner, c.stdout, c.mark, sendAgain)
	if found == sendAgain {
		return c.send("\n"+sendAgain+"\n"+script, banner, c.mark)
	}
	return errors.Join(errRead, errWrite)
}

// prologue returns the code that keeps a forwarded agent from a session that was not lent it.
func (o sessionOptions) prologue() string {
	lent := "slipway_lent=\n"
	if o.agent != "" {
		lent = "slipway_lent=1\n"
	}
	return lent + source("session.sh")
}

// send writes text, and copies the output up to a mark.
func (c *channel) send(text string, output io.Writer, mark string) error {
	_, errWrite := io.WriteString(c.stdin, text)
	errRead := copyUntil(output, c.stdout, mark)
	return errors.Join(errRead, errWrite)
}

// close never waits, as it would on a link that is frozen.
func (c *channel) close() { c.closing.Do(func() { go c.session.Close() }) }
