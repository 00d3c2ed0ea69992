package cli

import (
	"bufio"
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"slipway/resourcemgr"
)

// terminalLink passes what is typed to an interactive job.
type terminalLink struct {
	// send calls job/input, and reports whether that has worked.
	send func(input params) bool
	stop context.CancelFunc

	mu sync.Mutex
	// saved holds the terminal's modes while it is raw.
	saved *term.State
}

// attachTerminal gives standard input to an interactive job, and calls running once that job runs.
// The terminal turns raw only then, so that until then Ctrl-C cancels the job.
func (a *app) attachTerminal(ctx context.Context, id string, running func()) (restore func()) {
	ctx, stop := context.WithCancel(ctx)
	link := &terminalLink{stop: stop}
	link.send = func(input params) bool {
		input["id"] = id
		_, err := callWithin[resourcemgr.Job](ctx, a, "job/input", input)
		return err == nil
	}
	go func() {
		if _, err := callWithin[resourcemgr.Job](ctx, a, "job/wait", params{"id": id, "until": "running"}); err != nil {
			return
		}
		running()
		link.makeRaw(ctx)
		link.sendKeys(bufio.NewReader(os.Stdin))
	}()
	return link.restore
}

func (t *terminalLink) makeRaw(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	stdin := int(os.Stdin.Fd())
	if ctx.Err() == nil && term.IsTerminal(stdin) {
		t.saved, _ = term.MakeRaw(stdin)
		go t.sendSizes(ctx, stdin)
	}
}

func (t *terminalLink) restore() {
	t.stop()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.saved != nil {
		_ = term.Restore(int(os.Stdin.Fd()), t.saved)
		t.saved = nil
	}
}

func (t *terminalLink) sendKeys(keys *bufio.Reader) {
	for {
		text, err := readTyped(keys)
		if err != nil {
			t.sendEnd(text)
			return
		}
		if !t.send(params{"text": text}) {
			// With the link down, the job's end may be long in coming, and Ctrl-C must work.
			t.restore()
			return
		}
	}
}

// readTyped waits for a character, and returns it with those that have come along.
func readTyped(keys *bufio.Reader) (string, error) {
	var text strings.Builder
	for text.Len() == 0 || keys.Buffered() > 0 {
		key, _, err := keys.ReadRune()
		if err != nil {
			return text.String(), err
		}
		text.WriteRune(key)
	}
	return text.String(), nil
}

// sendEnd repeats the end of input until the job ends.
// A pipe stays at its end, but a terminal needs a Ctrl-D for each read.
func (t *terminalLink) sendEnd(rest string) {
	for t.send(params{"text": rest, "eof": true}) {
		rest = ""
		time.Sleep(200 * time.Millisecond)
	}
}

// sendSizes polls the terminal's size, since Windows has no signal for a new one.
func (t *terminalLink) sendSizes(ctx context.Context, terminal int) {
	var last [2]int
	for ctx.Err() == nil {
		columns, rows, err := term.GetSize(terminal)
		size := [2]int{rows, columns}
		if err == nil && rows*columns > 0 && size != last {
			last = size
			t.send(params{"rows": rows, "columns": columns})
		}
		time.Sleep(250 * time.Millisecond)
	}
}
