package channel

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

// Whatever frames arrive, bytes that have been received stay as they are, and sending the frames again adds none.
func FuzzReceive(f *testing.F) {
	first := appendFrames(nil, header{Taken: 2}, []byte("hello"))
	f.Add(appendFrames(bytes.Clone(first), header{Offset: 3, Taken: 4, End: true}, []byte("lo, world")))
	f.Add(appendFrames(bytes.Clone(first), header{Offset: 6}, []byte("a gap")))
	f.Fuzz(func(t *testing.T, frames []byte) {
		const sent = "0123456789"
		s := NewStream()
		_, err := s.Write([]byte(sent))
		require.NoError(t, err)
		var buffer bytes.Buffer
		receiveAll := func() (received string) {
			for conn := bytes.NewReader(frames); s.receive(conn, &buffer) == nil; received = s.in.String() {
				require.True(t, bytes.HasPrefix(s.in.Bytes(), []byte(received)))
			}
			return s.in.String()
		}
		received := receiveAll()
		require.LessOrEqual(t, len(received), len(frames))
		require.Equal(t, received, receiveAll())
		require.Equal(t, sent[s.confirmed:], s.out.String())
	})
}
