// Package remote is a host at the other end of an SSH link, with nothing installed
// there. It keeps a few shells open and frames their replies. A link that dies
// stays dead: whoever wants the host again makes a new one.
//
// Each session has a goroutine that waits for its end, and each request one that
// writes it and reads its reply. All end with the link.
package remote

import (
	"bufio"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/internal/sshlink"
)

// Link is one login, and the sessions on it.
type Link struct {
	name  string
	login *sshlink.Link
	// ctx ends with the link, and its cause is the link's error.
	ctx  context.Context
	fail context.CancelCauseFunc
	pool
}

// Open logs in. ctx bounds only that.
func Open(ctx context.Context, dialer *sshlink.Dialer) (*Link, error) {
	login, err := dialer.Dial(ctx)
	if err != nil {
		return nil, err
	}
	l := &Link{name: dialer.Host, login: login, pool: pool{limit: maxSessions, changed: make(chan struct{})}}
	l.ctx, l.fail = context.WithCancelCause(context.Background())
	go func() {
		select {
		case <-login.Done():
			l.fail(login.Err())
		case <-l.Done():
			_ = login.Close()
		}
	}()
	l.change(func() {
		for range warmShells {
			l.addShell()
		}
	})
	return l, nil
}

// Done is closed when the link has died or been closed.
func (l *Link) Done() <-chan struct{} { return l.ctx.Done() }

// Err is nil while the link lives.
func (l *Link) Err() error {
	// An error from the login may be on its way to a caller before Done has closed.
	if err := l.login.Err(); err != nil {
		l.fail(err)
	}
	return context.Cause(l.ctx)
}

// Close logs out, which ends all that the link has started but detached commands.
func (l *Link) Close() {
	_ = l.login.Close()
	l.fail(l.login.Err())
}

// broken explains a session that ended too soon. If the link is the cause, that shows a moment later.
func (l *Link) broken(words string) error {
	select {
	case <-l.Done():
		return l.Err()
	case <-time.After(200 * time.Millisecond):
	}
	if words = strings.TrimSpace(words); words != "" {
		words = ": " + words
	}
	return fault.New(fault.Unreachable, "the shell on %s ended before it answered%s; see whether \"ssh %[1]s sh -c id\" works", l.name, words)
}

//go:embed *.sh
var sources embed.FS

func source(name string) string {
	text, _ := sources.ReadFile(name)
	return shell.WithoutComments(string(text))
}

// This is all that the login shell gets to see, and it means the same to sh, csh and fish.
const (
	readCode          = `'IFS= read -r slipway_code && eval "$slipway_code"'`
	bootstrap         = `exec /bin/sh -c ` + readCode
	terminalBootstrap = `exec /bin/sh -c 'slipway_modes=$(stty -g); stty raw -echo; echo; echo ` + terminalReady + `; IFS= read -r slipway_code && stty "$slipway_modes" && eval "$slipway_code"'`
	terminalReady     = "slipway-reads-its-command"
)

// startPatience is for the login shell's start-up files, which run for each session.
const startPatience = 2 * time.Minute

// channel is a session in which sh has started a script, and has got past the banners.
type channel struct {
	session *ssh.Session
	stdin   io.WriteCloser
	stdout  *bufio.Reader
	// ended closes when the server has ended the session, and exit is then how.
	ended chan struct{}
	exit  error
	// stderr may be read once ended is closed. It is the script's own if it has printed the mark.
	stderr  fault.Tail
	mark    string
	closing sync.Once
}

// start runs a script in a new session, whose place in the pool the caller has
// taken. leave gives that back, and is called however this ends.
func (l *Link) start(script string, terminal bool, leave func()) (*channel, error) {
	session, err := l.login.NewSession()
	// The server frees a session a moment after it has told of its end.
	for pause := 20 * time.Millisecond; fault.Is(err, fault.Limit) && pause < 100*time.Millisecond; pause *= 2 {
		time.Sleep(pause)
		session, err = l.login.NewSession()
	}
	if err != nil {
		leave()
		return nil, err
	}
	c := &channel{session: session, ended: make(chan struct{}), mark: rand.Text()}
	defer time.AfterFunc(startPatience, c.close).Stop()
	// These fail only after Start.
	c.stdin, _ = session.StdinPipe()
	stdout, _ := session.StdoutPipe()
	c.stdout, session.Stderr = bufio.NewReaderSize(stdout, 64<<10), &c.stderr
	command := bootstrap
	if terminal {
		command, err = terminalBootstrap, session.RequestPty("xterm", 24, 80, nil)
	}
	if err == nil {
		err = session.Start(command)
	}
	if err != nil {
		c.close()
		leave()
		return nil, l.broken(err.Error())
	}
	began := make(chan bool, 1)
	go func() {
		c.exit = session.Wait()
		if close(c.ended); <-began {
			l.change(func() { l.lastEnd = time.Now() })
		}
		leave()
	}()
	var banner fault.Tail
	err = c.begin(script, terminal, &banner)
	if began <- err == nil; err != nil {
		c.close()
		<-c.ended
		return nil, l.broken(banner.String() + c.stderr.String())
	}
	return c, nil
}

// begin sends the script as one line, so that none of it runs unless all of it arrives.
func (c *channel) begin(script string, terminal bool, banner io.Writer) error {
	announce := `printf '\n%s\n' ` + c.mark + "\n"
	if terminal {
		if err := copyUntil(banner, c.stdout, terminalReady); err != nil {
			return err
		}
	} else {
		announce = "printf " + c.mark + " >&2\n" + announce
	}
	_, errWrite := io.WriteString(c.stdin, firstLine(announce+script))
	return errors.Join(copyUntil(banner, c.stdout, c.mark), errWrite)
}

// firstLine returns a script as the line that readCode reads.
func firstLine(script string) string {
	return `slipway_nl=$(printf '\n.'); slipway_nl=${slipway_nl%.}; eval ` + oneLine(script)
}

var quoting = strings.NewReplacer(`'`, `'\''`, "\n", `'"$slipway_nl"'`)

// oneLine returns code as a line with one word, for a shell that has run firstLine.
func oneLine(code string) string { return "'" + quoting.Replace(code) + "'\n" }

// close never waits, as it would on a link that is frozen.
func (c *channel) close() { c.closing.Do(func() { go c.session.Close() }) }
