package remote

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"slipway/definitions/fault"
)

// This is all that the login shell gets to see, and it means the same to sh, csh and fish.
//
// A start-up file may replace that shell, as with "exec zsh" in .bashrc. The new shell knows nothing of the session's
// command, and takes its own from the input. So the first line of the input is a command for it, which sh skips.
const (
	readScript = `IFS= read -r slipway_code && eval "$slipway_code"`
	skipLine   = `read -r slipway_code; `
	bootstrap  = `exec /bin/sh -c '` + skipLine + readScript + `'`
	// The new shell may have read ahead, so the script is sent again, after a line with sendAgain.
	// The test has no exclamation mark, which csh would expand.
	secondBootstrap = `exec /bin/sh -c 'echo; echo ` + sendAgain + `; ` +
		`while read -r slipway_code && [ "$slipway_code" = "${slipway_code#` + sendAgain + `}" ]; do :; done; ` +
		readScript + `'`
	sendAgain = "slipway-wants-its-script-again"

	readFromTerminal = `slipway_modes=$(stty -g); stty raw -echo; echo; echo ` + terminalReady + `; ` +
		`IFS= read -r slipway_code && stty "$slipway_modes" && eval "$slipway_code"`
	terminalBootstrap = `exec /bin/sh -c '` + skipLine + readFromTerminal + `'`
	// The blank keeps this out of the history of most shells.
	secondTerminalBootstrap = ` exec /bin/sh -c '` + readFromTerminal + `'`
	terminalReady           = "slipway-reads-its-command"
)

// startTimeout is for the login shell's start-up files, which run for each session.
const startTimeout = 2 * time.Minute

// channel is a session in which sh has started a script, and has got past the banners.
type channel struct {
	session *ssh.Session
	stdin   io.WriteCloser
	stdout  *bufio.Reader
	// ended closes when the server has ended the session, and exit then says how.
	ended chan struct{}
	exit  error
	// stderr may be read once ended is closed. The script's own errors follow the mark.
	stderr fault.Tail
	// mark is random text that separates the parts of the session's output.
	mark    string
	closing sync.Once
}

// start runs a script in a new session, whose place in the pool the caller has
// taken. freePlace gives that back, and is called however this ends.
func (l *Link) start(script string, terminal bool, freePlace func()) (*channel, error) {
	session, err := l.newSession()
	if err != nil {
		freePlace()
		return nil, err
	}
	c := newChannel(session)
	timeout := time.AfterFunc(startTimeout, c.close)
	defer timeout.Stop()
	if err := c.startShell(terminal); err != nil {
		c.close()
		freePlace()
		return nil, l.earlyEnd(err.Error())
	}
	scriptStarted := make(chan bool, 1)
	go func() {
		c.exit = session.Wait()
		close(c.ended)
		if <-scriptStarted {
			l.change(func() { l.lastEnd = time.Now() })
		}
		freePlace()
	}()
	var banner fault.Tail
	err = c.sendScript(script, terminal, &banner)
	scriptStarted <- err == nil
	if err != nil {
		c.close()
		<-c.ended
		return nil, l.earlyEnd(banner.String() + c.stderr.String())
	}
	return c, nil
}

// newSession tries again after a refusal, because the server frees a session a moment after it has told of its end.
func (l *Link) newSession() (*ssh.Session, error) {
	session, err := l.login.NewSession()
	for pause := 20 * time.Millisecond; fault.Is(err, fault.Limit) && pause < 100*time.Millisecond; pause *= 2 {
		time.Sleep(pause)
		session, err = l.login.NewSession()
	}
	return session, err
}

func newChannel(session *ssh.Session) *channel {
	// These fail only for a session that has started.
	stdin, _ := session.StdinPipe()
	stdout, _ := session.StdoutPipe()
	c := &channel{
		session: session,
		stdin:   stdin,
		stdout:  bufio.NewReaderSize(stdout, 64<<10),
		ended:   make(chan struct{}),
		mark:    rand.Text(),
	}
	session.Stderr = &c.stderr
	return c
}

// startShell has the login shell start an sh that waits for its script.
func (c *channel) startShell(terminal bool) error {
	if !terminal {
		return c.session.Start(bootstrap)
	}
	if err := c.session.RequestPty("xterm", 24, 80, nil); err != nil {
		return err
	}
	return c.session.Start(terminalBootstrap)
}

// sendScript sends the script as one line, so that none of it runs unless all of it arrives.
// What the session prints before the script has started goes to banner.
func (c *channel) sendScript(script string, terminal bool, banner io.Writer) error {
	script = `printf '\n%s\n' ` + c.mark + "\n" + script
	if terminal {
		if err := c.send(secondTerminalBootstrap+"\n", banner, terminalReady); err != nil {
			return err
		}
		return c.send(firstLine(script), banner, c.mark)
	}
	script = firstLine("printf " + c.mark + " >&2\n" + script)
	_, errWrite := io.WriteString(c.stdin, secondBootstrap+"\n"+script)
	found, errRead := copyUntilAny(banner, c.stdout, c.mark, sendAgain)
	if found == sendAgain {
		return c.send("\n"+sendAgain+"\n"+script, banner, c.mark)
	}
	return errors.Join(errRead, errWrite)
}

// send writes text, and copies the output up to a mark.
func (c *channel) send(text string, output io.Writer, mark string) error {
	_, errWrite := io.WriteString(c.stdin, text)
	errRead := copyUntil(output, c.stdout, mark)
	return errors.Join(errRead, errWrite)
}

// close never waits, as it would on a link that is frozen.
func (c *channel) close() { c.closing.Do(func() { go c.session.Close() }) }
