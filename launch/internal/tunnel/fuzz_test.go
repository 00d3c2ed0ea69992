package tunnel

import (
	"bytes"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

// replay is a stream whose other end has already sent all that it will.
type replay struct {
	io.Reader
	io.Writer
}

func (replay) Close() error { return nil }

// Frames mean the same however they are cut into reads, and no connection outlives their stream.
func FuzzFrames(f *testing.F) {
	var sent bytes.Buffer
	sender := newTunnel(replay{Writer: &sent})
	sender.send(opened, 1, 0)
	sender.sendFrame(append(make([]byte, headerSize), "GET /"...), data, 1, 5)
	sender.send(credit, 1, 100)
	sender.sendFrame(append(make([]byte, headerSize), "{}"...), status, 0, 2)
	sender.send(reset, 2, 0)
	sender.send(end, 1, 0)
	f.Add(sent.Bytes())
	f.Fuzz(func(t *testing.T, frames []byte) {
		receive := func(from io.Reader) (outcome []any) {
			near := newTunnel(replay{from, io.Discard})
			c := near.add(1)
			near.receive(nil, func(news Status) { outcome = append(outcome, news) })
			require.Error(t, near.ctx.Err())
			require.True(t, c.broken)
			require.LessOrEqual(t, c.received.Len(), len(frames))
			return append(outcome, c.received.String(), c.credit, c.opened, c.ended)
		}
		require.Equal(t, receive(bytes.NewReader(frames)), receive(iotest.OneByteReader(bytes.NewReader(frames))))
	})
}
