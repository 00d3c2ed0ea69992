package remote

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type countedWriter struct {
	text   strings.Builder
	writes int
}

func (w *countedWriter) Write(data []byte) (int, error) {
	w.writes++
	return w.text.Write(data)
}

func TestOnlyALineWithJustTheMarkEndsACopyWhereverReadsEnd(t *testing.T) {
	const output = "a\n\nxMARK\nMARKx\nMAR\nK\na line that is longer than some buffers MARK\n"
	for size := 16; size < 100; size++ {
		from := bufio.NewReaderSize(strings.NewReader(output+"\nMARK\r\nrest\n"), size)
		var copied strings.Builder
		require.NoError(t, copyUntil(&copied, from, "MARK"))
		assert.Equal(t, output, copied.String(), size)
		rest, _ := io.ReadAll(from)
		assert.Equal(t, "rest\n", string(rest), size)
	}
}

func TestShortLinesAreCopiedTogether(t *testing.T) {
	output := strings.Repeat("y\n", 10_000)
	var copied countedWriter
	require.NoError(t, copyUntil(&copied, bufio.NewReader(strings.NewReader(output+"\nMARK\n")), "MARK"))
	assert.Equal(t, output, copied.text.String())
	assert.Less(t, copied.writes, 30)
}
