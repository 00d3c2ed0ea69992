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

// lendTerminal passes what is typed to an interactive job. The terminal turns raw
// only once the job runs, so that until then Ctrl-C cancels it.
func (a *app) lendTerminal(ctx context.Context, id string, lent func()) (restore func()) {
	ctx, stop := context.WithCancel(ctx)
	var mu sync.Mutex
	var saved *term.State
	stdin := int(os.Stdin.Fd())
	send := func(input params) bool {
		input["id"] = id
		_, err := callWithin[resourcemgr.Job](ctx, a, "job/input", input)
		return err == nil
	}
	restore = func() {
		stop()
		mu.Lock()
		defer mu.Unlock()
		if saved != nil {
			_ = term.Restore(stdin, saved)
			saved = nil
		}
	}
	go func() {
		if _, err := callWithin[resourcemgr.Job](ctx, a, "job/wait", params{"id": id, "until": "running"}); err != nil {
			return
		}
		lent()
		mu.Lock()
		if ctx.Err() == nil && term.IsTerminal(stdin) {
			saved, _ = term.MakeRaw(stdin)
			go followSize(ctx, stdin, send)
		}
		mu.Unlock()
		for keys := bufio.NewReader(os.Stdin); ; {
			var text strings.Builder
			for text.Len() == 0 || keys.Buffered() > 0 {
				key, _, err := keys.ReadRune()
				if err != nil {
					// A pipe stays at its end, but a terminal needs a Ctrl-D for each read.
					for rest := text.String(); send(params{"text": rest, "eof": true}); rest = "" {
						time.Sleep(200 * time.Millisecond)
					}
					return
				}
				text.WriteRune(key)
			}
			if !send(params{"text": text.String()}) {
				// With the link down, the job's end may be long in coming, and Ctrl-C must work.
				restore()
				return
			}
		}
	}()
	return restore
}

// followSize polls, since Windows has no signal for a new size.
func followSize(ctx context.Context, terminal int, send func(params) bool) {
	for last := [2]int{}; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		if columns, rows, err := term.GetSize(terminal); err == nil && rows*columns > 0 && last != [2]int{rows, columns} {
			last = [2]int{rows, columns}
			send(params{"rows": rows, "columns": columns})
		}
	}
}
