package tunnel

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	lt "slipway/launch/internal/loopback/loopbacktest"
)

// pair is a tunnel over a stream that buffers nothing, with a port that leads into it.
type pair struct {
	t        *testing.T
	near     *Near
	far      *Far
	address  string
	statuses chan Status
	// carried has the results of Carry.
	carried chan error
}

func newPair(t *testing.T, port int) *pair {
	p := &pair{t: t, statuses: make(chan Status, 100), carried: make(chan error, 1000)}
	a, b := net.Pipe()
	p.near, p.far = Connect(a, func(status Status) { p.statuses <- status }), Serve(b, port)
	t.Cleanup(p.near.Close)
	carry := func(client *net.TCPConn) { p.carried <- p.near.Carry(context.Background(), client) }
	p.address = lt.Serve(t, "127.0.0.1:0", carry).Addr().String()
	return p
}

func leadingTo(t *testing.T, handle func(*net.TCPConn)) *pair {
	t.Parallel()
	return newPair(t, lt.Port(lt.Serve(t, "127.0.0.1:0", handle)))
}

func (p *pair) dial() *net.TCPConn { return lt.Dial(p.t, p.address) }

// awaitIdle waits for the end of some connections, of which nothing may be left at either end.
func (p *pair) awaitIdle(connections int) {
	for range connections {
		require.NoError(p.t, <-p.carried)
	}
	<-p.near.Idle()
	<-p.far.Idle()
}

func noise(seed byte, size int) []byte {
	text := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(text)
	return text
}

func TestManyConnectionsAtOnceKeepTheirOwnBytes(t *testing.T) {
	p := leadingTo(t, lt.Echo)
	const count = 100
	var clients sync.WaitGroup
	for i := range count {
		conn, want := p.dial(), noise(byte(i), i*1000)
		if i == 1 {
			want = noise(1, 5*window)
		}
		clients.Go(func() {
			_, _ = conn.Write(want)
			_ = conn.CloseWrite()
		})
		clients.Go(func() {
			got, err := io.ReadAll(conn)
			assert.NoError(t, err)
			assert.True(t, bytes.Equal(want, got), "connection %d", i)
		})
	}
	clients.Wait()
	p.awaitIdle(count)
}

func TestAClientGoesOnSendingAfterTheServerHasFinished(t *testing.T) {
	heard := make(chan string, 1)
	p := leadingTo(t, func(conn *net.TCPConn) {
		_, _ = io.WriteString(conn, "all that I have")
		_ = conn.CloseWrite()
		text, _ := io.ReadAll(conn)
		heard <- string(text)
	})
	conn := p.dial()
	text, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Equal(t, "all that I have", string(text))
	_, err = io.WriteString(conn, "thanks")
	require.NoError(t, err)
	require.NoError(t, conn.Close())
	assert.Equal(t, "thanks", <-heard)
	p.awaitIdle(1)
}

func TestAReaderThatStopsHoldsUpOnlyItsOwnServer(t *testing.T) {
	stopped := make(chan struct{})
	p := leadingTo(t, func(conn *net.TCPConn) {
		first := make([]byte, 1)
		_, _ = conn.Read(first)
		if first[0] == 'e' {
			lt.Echo(conn)
			return
		}
		defer close(stopped)
		_, _ = io.Copy(conn, rand.NewChaCha8([32]byte{}))
	})
	slow, quick := p.dial(), p.dial()
	_, _ = io.WriteString(slow, "s")
	_, _ = io.WriteString(quick, "e")
	isFull := func(c *connection) (full bool) {
		c.change(func() { full = c.credit == 0 })
		return full
	}
	// An end that gets more than a window closes the tunnel.
	for full := 0; full < 100; {
		lt.Exchange(t, quick, "still there")
		for _, c := range p.far.all() {
			if isFull(c) {
				full++
			}
		}
	}
	require.NoError(t, quick.Close())
	require.NoError(t, slow.Close())
	<-stopped
	p.awaitIdle(2)
}

func TestAServersResetIsNotTakenForTheEndOfItsAnswer(t *testing.T) {
	p := leadingTo(t, func(conn *net.TCPConn) {
		_, _ = io.CopyN(conn, conn, 4)
		_, _ = conn.Read(make([]byte, 1))
		_ = conn.SetLinger(0)
	})
	conn := p.dial()
	lt.Exchange(t, conn, "half")
	_, _ = io.WriteString(conn, "!")
	_, err := io.ReadAll(conn)
	assert.ErrorIs(t, err, syscall.ECONNRESET)
	p.awaitIdle(1)
}

func TestAnUploadEndsWhenItsServerCloses(t *testing.T) {
	p := leadingTo(t, func(conn *net.TCPConn) { _, _ = io.CopyN(io.Discard, conn, 1000) })
	_, err := io.Copy(p.dial(), rand.NewChaCha8([32]byte{}))
	assert.Error(t, err)
	p.awaitIdle(1)
}

func TestATunnelThatClosesResetsItsConnectionsAndHandsBackNewOnes(t *testing.T) {
	ended := make(chan error, 1)
	p := leadingTo(t, func(conn *net.TCPConn) {
		_, _ = io.CopyN(conn, conn, 5)
		_, err := io.ReadAll(conn)
		ended <- err
	})
	conn := p.dial()
	lt.Exchange(t, conn, "hello")
	assert.True(t, p.near.Busy())
	p.far.Close()
	_, err := io.ReadAll(conn)
	assert.ErrorIs(t, err, syscall.ECONNRESET)
	assert.ErrorIs(t, <-ended, syscall.ECONNRESET)
	p.awaitIdle(1)
	p.dial()
	assert.ErrorIs(t, <-p.carried, ErrClosed)
}

func TestTheFarEndKeepsAConnectionUntilItsLastBytesHaveArrived(t *testing.T) {
	t.Parallel()
	server := lt.Serve(t, "127.0.0.1:0", lt.Echo)
	a, b := net.Pipe()
	far, near := Serve(b, lt.Port(server)), newTunnel(a)
	defer far.Close()
	go near.receive(nil, func(Status) {})
	c := near.add(1)
	near.send(open, 1, 0)
	near.send(end, 1, 0)
	_, ended := c.awaitData(make([]byte, 1))
	require.True(t, ended)
	assert.True(t, far.Busy())
	near.send(reset, 1, 0)
	<-far.Idle()
}

func TestTheNearEndHearsWhenAServerComesAndGoes(t *testing.T) {
	t.Parallel()
	port := lt.Reserve(t)
	p := newPair(t, port)
	assert.False(t, (<-p.statuses).Serving)
	server := lt.Serve(t, fmt.Sprint("127.0.0.1:", port), lt.Echo)
	assert.True(t, (<-p.statuses).Serving)

	conn := p.dial()
	lt.Exchange(t, conn, "the only client")
	require.NoError(t, server.Close())
	assert.True(t, p.far.Status().Serving)
	require.NoError(t, conn.Close())
	assert.False(t, (<-p.statuses).Serving)
}

func TestAnotherUsersServerIsNamedAndGetsNothing(t *testing.T) {
	t.Parallel()
	var theirs net.Listener
	lt.AsAnotherUser(t, func() { theirs = lt.Serve(t, "127.0.0.1:0", func(*net.TCPConn) { t.Error("connected") }) })
	p := newPair(t, lt.Port(theirs))
	assert.Equal(t, fmt.Sprint("the user ", lt.OtherUID), (<-p.statuses).Owner)
	p.dial()
	assert.ErrorIs(t, <-p.carried, ErrRefused)
}

func TestAClientThatGivesUpLeavesNothingAtTheFarEnd(t *testing.T) {
	t.Parallel()
	p := newPair(t, lt.Reserve(t))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, p.near.Carry(ctx, nil), context.Canceled)
	p.awaitIdle(0)
}

func TestNonsenseClosesTheTunnel(t *testing.T) {
	t.Parallel()
	a, b := net.Pipe()
	near := Connect(a, func(Status) {})
	go newTunnel(b).send(data, 1, maxFrame+1)
	<-near.Done()
	assert.ErrorIs(t, near.Carry(t.Context(), nil), ErrClosed)
}
