//go:build unix

package sshlink

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// passenger is a session or a forward that a ControlMaster runs on Slipway's behalf.
type passenger struct {
	master *master
	socket *masterSocket
	// These are Slipway's ends of what the master reads and writes. A forward has no stderr.
	// For a session with a terminal, stdin is a terminal too, from which the master takes the size and the modes.
	stdin, stdout, stderr *os.File
	closed                atomic.Bool
	// forgetContext keeps the end of the link from closing the files.
	forgetContext func() bool

	// ended closes when the master is done with a session. exit and err then say how that has ended.
	ended chan struct{}
	exit  Exit
	err   error
}

// board makes a request, which is for a session unless stderr is nil. The passenger ends with ctx.
func (m *master) board(ctx context.Context, request []byte, terminal bool, stderr io.Writer) (*passenger, error) {
	socket, err := m.dial(ctx)
	if err != nil {
		return nil, err
	}
	p := &passenger{master: m, socket: socket, ended: make(chan struct{})}
	if err := p.open(request, terminal, stderr != nil); err != nil {
		p.closeAll()
		return nil, err
	}
	p.forgetContext = context.AfterFunc(ctx, p.closeAll)
	if stderr != nil {
		go p.follow(stderr)
	}
	return p, nil
}

func (p *passenger) open(request []byte, terminal, hasStderr bool) error {
	theirs, err := p.makeFiles(terminal, hasStderr)
	for _, file := range theirs {
		defer file.Close()
	}
	if err != nil {
		return &startError{err}
	}
	err = p.socket.open(request, theirs)
	if err == nil || isRefusal(err) {
		p.master.stream.received.Store(true)
	}
	if err != nil || !terminal {
		return err
	}
	// The master has sent the usual modes to the server. From now on, only the terminal there may act on a key.
	if _, err := term.MakeRaw(int(theirs[0].Fd())); err != nil {
		return &startError{err}
	}
	return nil
}

// makeFiles returns the master's ends, even with an error. Its outputs are always pipes, since a
// master blocks on a terminal that is not read.
func (p *passenger) makeFiles(terminal, hasStderr bool) (theirs []*os.File, err error) {
	theirs = make([]*os.File, 2, 3)
	if terminal {
		p.stdin, theirs[0], err = openTerminal()
	} else {
		theirs[0], p.stdin, err = os.Pipe()
	}
	if err != nil {
		return nil, err
	}
	p.stdout, theirs[1], err = os.Pipe()
	if err != nil || !hasStderr {
		return theirs, err
	}
	theirs = theirs[:3]
	p.stderr, theirs[2], err = os.Pipe()
	return theirs, err
}

func openTerminal() (controller, device *os.File, err error) {
	controller, device, err = pty.Open()
	if err != nil {
		return nil, nil, err
	}
	if err := pty.Setsize(device, &pty.Winsize{Rows: terminalRows, Cols: terminalColumns}); err != nil {
		return nil, nil, errors.Join(err, controller.Close(), device.Close())
	}
	return controller, device, nil
}

// follow copies a session's errors, and learns how it ends.
func (p *passenger) follow(stderr io.Writer) {
	defer close(p.ended)
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(stderr, traffic{p.stderr, p.master.stream})
	}()
	p.exit, p.err = p.awaitExit()
	// The master holds stderr until the server has freed the session, even after Close.
	<-copied
	_, _, _ = p.socket.Close(), p.stdin.Close(), p.stderr.Close()
}

// awaitExit reads the master's messages until it has passed on all of the session's output.
func (p *passenger) awaitExit() (Exit, error) {
	var exit *Exit
	for {
		message, err := p.socket.receive()
		if err != nil {
			break
		}
		switch message.Type {
		case muxExit:
			exit = &Exit{Code: message.number()}
		case muxNoTerminal:
			_ = p.Close()
			return Exit{}, errors.New("it gives no terminal")
		}
	}
	if p.closed.Load() {
		return Exit{}, net.ErrClosed
	}
	// A master that dies may have told of the exit, and not passed on the output. One that lives tells of no signal.
	if !p.master.isAlive() {
		return Exit{}, io.ErrUnexpectedEOF
	}
	if exit == nil {
		return Exit{Code: 255, Killed: true}, nil
	}
	return *exit, nil
}

func (p *passenger) hasEnded() bool {
	if p == nil {
		return true
	}
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *passenger) Stdin() io.WriteCloser { return p.stdin }
func (p *passenger) Stdout() io.Reader     { return traffic{p.stdout, p.master.stream} }

func (p *passenger) Wait() (Exit, error) {
	<-p.ended
	return p.exit, p.err
}

// Resize does what ssh does: on SIGWINCH, a master reads the size of each passenger's terminal.
func (p *passenger) Resize(rows, columns int) error {
	if err := pty.Setsize(p.stdin, &pty.Winsize{Rows: uint16(rows), Cols: uint16(columns)}); err != nil {
		return err
	}
	if p.master.pid <= 1 {
		// That would name more than the master.
		return nil
	}
	return syscall.Kill(p.master.pid, syscall.SIGWINCH)
}

// Close ends the input before the socket, so that the master tells the server at once.
func (p *passenger) Close() error {
	if p.closed.Swap(true) {
		return nil
	}
	_, _, _ = p.stdin.Close(), p.socket.Close(), p.stdout.Close()
	go func() {
		p.wakeMaster()
		if p.stderr != nil {
			<-p.ended
		}
		p.forgetContext()
	}()
	return nil
}

// closeAll is Close that waits for nothing from the master.
func (p *passenger) closeAll() {
	p.closed.Store(true)
	_, _, _, _ = p.stdin.Close(), p.socket.Close(), p.stdout.Close(), p.stderr.Close()
	go p.wakeMaster()
}

// wakeMaster follows a close. A busy master may see the socket end no later than the input. It then tells the server
// only when something else wakes it, so the session or the forward would linger.
func (p *passenger) wakeMaster() {
	if p.hasEnded() {
		return
	}
	ctx, hangUp := context.WithTimeout(context.Background(), masterTimeout)
	defer hangUp()
	_, _ = p.master.dial(ctx)
}

// traffic is a passenger's output, which ends with Close. What is read counts as a sign of life on a stream.
type traffic struct {
	from   io.Reader
	stream *stream
}

func (t traffic) Read(data []byte) (int, error) {
	n, err := t.from.Read(data)
	if n > 0 {
		t.stream.received.Store(true)
	}
	if errors.Is(err, os.ErrClosed) {
		return n, io.EOF
	}
	return n, err
}
