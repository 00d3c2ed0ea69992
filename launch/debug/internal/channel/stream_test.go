package channel

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// brittle breaks after so many bytes have been written, in the middle of a frame.
type brittle struct {
	net.Conn
	left int
}

func (b *brittle) Write(data []byte) (int, error) {
	n, err := b.Conn.Write(data[:min(len(data), b.left)])
	b.left -= n
	if b.left == 0 {
		_ = b.Close()
		return n, io.ErrClosedPipe
	}
	return n, err
}

func TestStreamLosesAndRepeatsNothingOverConnectionsThatBreak(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := make([]byte, 3*window)
	for i := range want {
		want[i] = byte(random.Uint32())
	}
	near, far := NewStream(), NewStream()
	go func() { _, _ = io.Copy(far, far) }()
	go func() { _, _ = near.Write(want) }()
	got := make([]byte, len(want))
	go func() {
		_, _ = io.ReadFull(near, got)
		_ = near.Close()
	}()
	connections := 0
	for over := false; !over; connections++ {
		a, b := net.Pipe()
		nearEnd, farEnd := &brittle{a, 1 + random.IntN(window)}, &brittle{b, 1 + random.IntN(window)}
		var both sync.WaitGroup
		both.Go(func() { near.Carry(nearEnd) })
		over = far.Carry(farEnd)
		both.Wait()
	}
	require.True(t, bytes.Equal(want, got))
	assert.Greater(t, connections, 5)
	_, err := far.Write([]byte("late"))
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}

func TestStreamDeliversWhatWasWrittenBeforeItsEnd(t *testing.T) {
	near, far := NewStream(), NewStream()
	_, err := near.Write([]byte("last words"))
	require.NoError(t, err)
	require.NoError(t, near.Close())
	a, b := net.Pipe()
	go near.Carry(a)
	assert.True(t, far.Carry(b))
	got, err := io.ReadAll(far)
	require.NoError(t, err)
	assert.Equal(t, "last words", string(got))
}
