package remote

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"slipway/resourcemgr/host"
)

// guard starts the shell behind a cat, which sees the end of input even while a command
// hangs. Closing a session ends nothing by itself, but sshd has made it a process group.
const guard = `{ cat; kill -s KILL -- "-$$"; } | /bin/sh -c ` + readCode

// primeAfter lets a reply reach the client first, where both ends share few cores.
const primeAfter = 5 * time.Millisecond

// worker is a shell that is kept open.
type worker struct {
	*channel
	link *Link
	// pulses is whether it is the link's shell that runs slipway_pulse.
	pulses bool
	// users and shared belong to the pool.
	users  int
	shared bool
	// defined holds the code of the functions that commands have had it define, by name.
	defined map[string]string

	writing sync.Mutex
	// last closes when the reply to the latest request has been read.
	last chan struct{}
	// primed is whether the next request's prelude has been sent, which priming sees to.
	primed  bool
	priming *time.Timer
	// since is when the reply that is awaited became the next one, or zero.
	since atomic.Int64
}

func (l *Link) openWorker(pulse bool, leave func()) (*worker, error) {
	c, err := l.start(guard, false, leave)
	if err != nil {
		return nil, err
	}
	w := &worker{channel: c, link: l, pulses: pulse, defined: map[string]string{}, last: make(chan struct{})}
	close(w.last)
	functions := source("worker.sh") + source("command.sh")
	if pulse {
		functions += "slipway_pulse\n"
	}
	// A failure shows in the first request.
	_, _ = io.WriteString(c.stdin, firstLine(functions+line("slipway_serve", c.mark)))
	w.priming = time.AfterFunc(primeAfter, w.prime)
	return w, nil
}

// prime has the shell get ready for a request. If this fails, so does that.
func (w *worker) prime() {
	w.writing.Lock()
	defer w.writing.Unlock()
	if !w.primed {
		w.primed = true
		_, _ = io.WriteString(w.stdin, oneLine(""))
	}
}

func (w *worker) isStuck() bool {
	since := w.since.Load()
	return since != 0 && time.Since(time.Unix(0, since)) > stuck
}

// request is shell code to run.
type request struct {
	// prelude runs in the shell itself, and body in a subshell.
	prelude, body string
	stdout        io.Writer
}

// reply is how a request ended.
type reply struct {
	status int
	stderr string
}

// call runs a request. Once it has returned, nothing more is written to stdout.
func (w *worker) call(ctx context.Context, r request) (reply, error) {
	out := host.NewGate(r.stdout)
	defer out.Shut()
	var result reply
	done := make(chan error, 1)
	go func() { done <- w.exchange(r, out, &result) }()
	select {
	case <-ctx.Done():
		return reply{}, ctx.Err()
	case err := <-done:
		if err != nil {
			w.link.discard(w)
			return reply{}, w.link.broken("")
		}
		return result, nil
	}
}

func (w *worker) exchange(r request, stdout io.Writer, result *reply) error {
	mark := rand.Text()
	// As one line, a body that is cut short is not run in part.
	text := mark + "\n" + oneLine(r.body)
	own := make(chan struct{})
	defer close(own)
	w.writing.Lock()
	switch {
	case !w.primed:
		text = oneLine(r.prelude) + text
	case r.prelude != "":
		// The reply to this has another mark, so it is passed over.
		text = "unused\n" + oneLine("") + oneLine(r.prelude) + text
	}
	earlier := w.last
	w.last, w.primed = own, false
	defer w.priming.Reset(primeAfter)
	_, err := io.WriteString(w.stdin, text)
	w.writing.Unlock()
	if <-earlier; err != nil {
		return err
	}
	w.since.Store(time.Now().UnixNano())
	defer w.since.Store(0)
	var stderr strings.Builder
	buffered := bufio.NewWriterSize(stdout, 32<<10)
	for _, part := range []io.Writer{io.Discard, buffered, &stderr} {
		if err := copyUntil(part, w.stdout, mark); err != nil {
			return err
		}
		mark = w.mark
	}
	_ = buffered.Flush()
	line, err := w.stdout.ReadString('\n')
	if err == nil {
		result.stderr = stderr.String()
		result.status, err = strconv.Atoi(strings.TrimSpace(line))
	}
	return err
}

// copyUntil copies up to a newline that is followed by a line with just the mark.
// It reads on if the writer fails, and leaves out a line that an error cuts short.
func copyUntil(to io.Writer, from *bufio.Reader, mark string) error {
	for newline := false; ; {
		piece, err := from.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		piece, whole := bytes.CutSuffix(piece, []byte("\n"))
		if newline {
			// A terminal adds carriage returns.
			if whole && string(bytes.TrimSuffix(piece, []byte("\r"))) == mark {
				return nil
			}
			_, _ = io.WriteString(to, "\n")
		}
		_, _ = to.Write(piece)
		newline = whole
	}
}
