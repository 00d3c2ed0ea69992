package hosttest

import (
	"bytes"
	"context"
	"io"
	"sync"

	"slipway/resourcemgr/host"
)

// terminal joins a caller to a program. Unlike a real one, it neither echoes nor changes line ends.
type terminal struct {
	keyboard, screen *pipe
	hangUp           func()
}

// Terminal implements host.Host.
func (f *Fake) Terminal(ctx context.Context, command host.Command) (host.Terminal, error) {
	command.Env = append([]string{"TERM=xterm"}, command.Env...)
	t := &terminal{keyboard: newPipe(), screen: newPipe()}
	c, err := f.start(ctx, Call{command, Terminal}, t.keyboard, t.screen)
	if err != nil {
		return nil, err
	}
	t.hangUp = c.kill
	go func() {
		<-c.ended
		t.screen.close()
	}()
	return t, nil
}

func (t *terminal) Read(data []byte) (int, error)  { return t.screen.Read(data) }
func (t *terminal) Write(data []byte) (int, error) { return t.keyboard.Write(data) }

// Resize succeeds, but a Program has no way to learn the size.
func (t *terminal) Resize(int, int) error { return nil }

func (t *terminal) Close() error {
	t.hangUp()
	t.screen.close()
	return nil
}

// pipe is like io.Pipe, but a write does not wait for the reader.
type pipe struct {
	changed *sync.Cond
	unread  bytes.Buffer
	closed  bool
}

func newPipe() *pipe { return &pipe{changed: sync.NewCond(new(sync.Mutex))} }

func (p *pipe) Read(data []byte) (int, error) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	for p.unread.Len() == 0 && !p.closed {
		p.changed.Wait()
	}
	return p.unread.Read(data)
}

func (p *pipe) Write(data []byte) (int, error) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	if p.closed {
		return 0, io.ErrClosedPipe
	}
	p.changed.Broadcast()
	return p.unread.Write(data)
}

// close lets the reader have what is left, and then io.EOF.
func (p *pipe) close() {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	p.closed = true
	p.changed.Broadcast()
}
