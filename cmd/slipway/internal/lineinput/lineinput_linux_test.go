package lineinput

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// desk is a Reader on a real terminal, with the user's end of that.
type desk struct {
	*Reader
	t          *testing.T
	user       *os.File
	interrupts chan struct{}
}

func newDesk(t *testing.T, history string) *desk {
	t.Setenv("TERM", "xterm")
	user, terminal, err := pty.Open()
	require.NoError(t, err)
	d := &desk{t: t, user: user, interrupts: make(chan struct{}, 1)}
	d.Reader = Open(Options{
		In:        terminal,
		Out:       terminal,
		Err:       terminal,
		History:   history,
		Interrupt: func() { d.interrupts <- struct{}{} },
		Complete: func(text string) (int, []string) {
			return strings.LastIndex(text, " ") + 1, []string{"größe", "grün"}
		},
	})
	t.Cleanup(func() {
		d.Close()
		_ = user.Close()
		_ = terminal.Close()
	})
	return d
}

func (d *desk) press(keys string) {
	_, err := d.user.WriteString(keys)
	require.NoError(d.t, err)
}

func (d *desk) enter(keys string) Line {
	line := d.Begin("> ")
	d.press(keys)
	return <-line
}

// readUntil returns what the terminal shows up to a text.
func (d *desk) readUntil(text string) string {
	var shown []byte
	for next := make([]byte, 1); !strings.HasSuffix(string(shown), text); shown = append(shown, next...) {
		_, err := d.user.Read(next)
		require.NoError(d.t, err)
	}
	return string(shown)
}

func TestHistoryOutlastsItsReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state/history")
	first := newDesk(t, path)
	for _, line := range []string{"print a", "next", "next", " ", "print b"} {
		first.Remember(line)
	}
	first.enter("not remembered\r")
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	d := newDesk(t, path)
	assert.Equal(t, "print a", d.enter("\x1b[A\x1b[A\x1b[A\r").Text)
	assert.Equal(t, "print b", d.enter("pr\x12\r").Text)
	assert.Equal(t, "print a", d.enter("pr\x12\x12\r").Text)
}

func TestALongHistoryIsCutBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	h := loadHistory(path)
	for i := range 2 * historySize {
		h.remember(fmt.Sprint(i))
	}
	assert.Equal(t, "1999", loadHistory(path).At(0))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, historySize, strings.Count(string(text), "\n"))
}

func TestTabAddsWhatIsCommonAndThenLists(t *testing.T) {
	d := newDesk(t, "")
	assert.Equal(t, "p gr", d.enter("p g\t\t\r").Text, "ö and ü share a byte, but no letter")
	d.readUntil("größe  grün\r\n")
}

func TestCtrlCDropsWhatWasTypedAhead(t *testing.T) {
	d := newDesk(t, "")
	d.press("continue\r\x03")
	<-d.interrupts
	assert.Equal(t, Line{Text: "next"}, d.enter("next\r"))
	assert.ErrorIs(t, d.enter("half a line\x03").Err, ErrInterrupted)
	assert.Equal(t, Line{Text: "one"}, d.enter("one\rtwo\r"))
	assert.Equal(t, Line{Text: "two"}, d.enter(""))
	assert.ErrorIs(t, d.enter("\x04").Err, io.EOF)
}

func TestAPasswordComesBetweenTwoKeysAndIsNotShown(t *testing.T) {
	d := newDesk(t, "")
	line := d.Begin("> ")
	d.press("pri")
	d.readUntil("> pri")
	answered := make(chan string)
	go func() {
		answer, _ := d.Ask(context.Background(), "Password: ", false)
		answered <- answer
	}()
	d.readUntil("Password: ")
	d.press("secret\r")
	assert.Equal(t, "secret", <-answered)
	d.press("nt\r")
	assert.Equal(t, "print", (<-line).Text)
	assert.NotContains(t, d.readUntil("nt\r\n"), "secret")
}

func TestAPipeMayEndWithinALine(t *testing.T) {
	in, out, err := os.Pipe()
	require.NoError(t, err)
	defer in.Close()
	_, err = out.WriteString("one\r\ntwo")
	require.NoError(t, err)
	require.NoError(t, out.Close())
	r := Open(Options{In: in})
	assert.False(t, r.Attended())
	for _, want := range []Line{{Text: "one"}, {Text: "two"}, {Err: io.EOF}} {
		assert.Equal(t, want, <-r.Begin("> "))
	}
}
