package remote

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A command's output comes whole, and nothing after its mark is taken, however the bytes arrive.
func FuzzCopyUntil(f *testing.F) {
	const mark = "slipway-4f2a"
	f.Add("one\r\n\ntwo "+mark+"\n"+mark+" not alone\n", uint8(0), uint8(7))
	f.Add(strings.Repeat("long ", 20)+mark, uint8(3), uint8(200))
	f.Fuzz(func(t *testing.T, output string, bufferSize, firstPart uint8) {
		if strings.Contains(output+"\n", "\n"+mark+"\n") || strings.Contains(output+"\n", "\n"+mark+"\r\n") {
			return
		}
		sent := output + "\n" + mark + "\nthe next reply\n"
		cut := min(int(firstPart), len(sent))
		parts := io.MultiReader(strings.NewReader(sent[:cut]), strings.NewReader(sent[cut:]))
		from := bufio.NewReaderSize(parts, 16+int(bufferSize))
		var copied strings.Builder
		require.NoError(t, copyUntil(&copied, from, mark))
		require.Equal(t, output, copied.String())
		rest, err := io.ReadAll(from)
		require.NoError(t, err)
		require.Equal(t, "the next reply\n", string(rest))
	})
}
