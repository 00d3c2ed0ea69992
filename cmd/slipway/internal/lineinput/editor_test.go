package lineinput

import (
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// editLines returns the lines that an editor makes of keys which were all typed ahead. Ctrl-D gives an empty one.
func editLines(t *testing.T, typed string) (lines []string) {
	screen, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer screen.Close()
	k := &keyboard{closed: true}
	k.changed = sync.NewCond(&k.mu)
	k.line = &keys{keyboard: k, typed: []byte(typed)}
	complete := func(text string) (int, []string) {
		start := strings.LastIndex(text, " ") + 1
		return start, []string{text[start:] + "grün", text[start:] + "gröber"}
	}
	r := &Reader{
		options:  Options{Out: screen, Complete: complete},
		keyboard: k,
		history:  &history{lines: []string{"break main", "print größe"}},
	}
	for len(k.line.typed) > 0 {
		line := <-r.Begin("> ")
		if line.Err != nil {
			require.ErrorIs(t, line.Err, io.EOF)
		}
		lines = append(lines, line.Text)
	}
	return lines
}

func TestAnEscapeSequenceWithoutEndLeavesTheEditorWorking(t *testing.T) {
	assert.Equal(t, []string{"x 00", "run"}, editLines(t, "x \x1b"+strings.Repeat("0", 256)+"\rrun\r"))
}

func TestAPasteInBracketsIsTakenAsTyped(t *testing.T) {
	assert.Equal(t, []string{"next", "step", "run"}, editLines(t, "\x1b[200~next\rstep\r\x1b[201~run\r"))
}
