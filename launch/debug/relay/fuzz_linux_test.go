package relay

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

// gdb's packets lose only their interrupts, and the same is seen of them however they are cut into reads.
func FuzzPackets(f *testing.F) {
	f.Add([]byte("+$vCont;c#a8\x03%Stop:W00;process:1f#00$X0*\"b\x03#00"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		read := func(from io.Reader) (passed []byte, seen []string) {
			passed, err := io.ReadAll(&packets{from: from, see: func(start string) { seen = append(seen, start) }})
			require.NoError(t, err)
			return passed, seen
		}
		passed, seen := read(bytes.NewReader(sent))
		require.Equal(t, strings.ReplaceAll(string(sent), interrupt, ""), strings.ReplaceAll(string(passed), interrupt, ""))
		slowly, seenSlowly := read(iotest.OneByteReader(bytes.NewReader(sent)))
		require.Equal(t, passed, slowly)
		require.Equal(t, seen, seenSlowly)
	})
}
