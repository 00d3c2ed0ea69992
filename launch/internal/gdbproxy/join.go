package gdbproxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"
)

// join carries one gdb's connection, until gdb or the rank's stream ends.
func (p *Proxy) join(r *rank, conn net.Conn) {
	defer conn.Close()
	// A gdb that has stopped reading must not keep this goroutine.
	defer context.AfterFunc(p.ctx, func() { _ = conn.SetWriteDeadline(time.Now().Add(5 * time.Second)) })()
	answered := keepWaiting(conn)
	defer answered()
	early, err := p.awaitRank(r, conn)
	if err != nil {
		return
	}
	ended := make(chan struct{})
	defer close(ended)
	stream := p.claim(r, ended)
	if stream == nil {
		return
	}
	go func() {
		defer stream.Close()
		_, _ = stream.Write(early)
		_, _ = io.Copy(stream, conn)
	}()
	replies := bufio.NewReader(stream)
	_, _ = replies.Peek(1)
	answered()
	_, _ = io.Copy(conn, replies)
}

// awaitRank returns what gdb has sent by the time that its rank has arrived.
// A gdb that leaves before then has not used up the rank.
func (p *Proxy) awaitRank(r *rank, conn net.Conn) ([]byte, error) {
	spoke, interrupted := make(chan struct{}), make(chan struct{})
	waiting, stop := context.WithCancel(p.ctx)
	defer stop()
	go func() {
		defer close(interrupted)
		for _, ready := range []chan struct{}{spoke, r.arrived} {
			select {
			case <-ready:
			case <-waiting.Done():
			}
		}
		_ = conn.SetReadDeadline(time.Now())
	}()
	early := make([]byte, 64<<10)
	size, err := conn.Read(early)
	if err != nil {
		return nil, err
	}
	close(spoke)
	more, err := io.ReadFull(conn, early[size:])
	if !errors.Is(err, os.ErrDeadlineExceeded) || p.ctx.Err() != nil {
		return nil, net.ErrClosed
	}
	<-interrupted
	return early[:size+more], conn.SetReadDeadline(time.Time{})
}

// keepWaiting sends blanks until stop is called. gdb passes over them while it waits for its
// first packet to be acknowledged, and each starts its time-out anew.
func keepWaiting(conn net.Conn) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				_, _ = conn.Write([]byte(" "))
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}
