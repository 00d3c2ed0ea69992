package remote

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"slipway/resourcemgr/host"
)

// guardedShell starts the shell behind a cat, which sees the end of input even while a command
// hangs, and then kills it. Closing a session ends nothing by itself, but sshd has made it
// a process group.
const guardedShell = `{ cat; kill -s KILL -- "-$$"; } | /bin/sh -c '` + readScript + `'`

// primeAfter lets a reply reach the client first, where both ends share few cores.
const primeAfter = 5 * time.Millisecond

// worker is a shell that is kept open.
type worker struct {
	*channel
	link *Link
	// sendsKeepalives is set for the one shell of the link that runs slipway_keepalive.
	sendsKeepalives bool
	// users and shared belong to the pool.
	users  int
	shared bool
	// defined holds the code of the functions that commands have had it define, by name.
	defined map[string]string

	writing sync.Mutex
	// lastReply closes when the reply to the latest request has been read.
	lastReply chan struct{}
	// primed is whether the next request's prelude has been sent.
	// primeTimer sends an empty one while the shell is idle.
	primed     bool
	primeTimer *time.Timer
	// readingSince is when the wait for the current reply began, in Unix nanoseconds, or zero.
	readingSince atomic.Int64
}

func (l *Link) openWorker(keepalives bool, freePlace func()) (*worker, error) {
	c, err := l.start(guardedShell, sessionOptions{}, freePlace)
	if err != nil {
		return nil, err
	}
	w := &worker{
		channel:         c,
		link:            l,
		sendsKeepalives: keepalives,
		defined:         map[string]string{},
		lastReply:       make(chan struct{}),
	}
	close(w.lastReply)
	functions := source("worker.sh") + source("command.sh")
	if keepalives {
		functions += line("slipway_keepalive", l.keepaliveSeconds())
	}
	// A failure shows in the first request.
	_, _ = io.WriteString(c.stdin, firstLine(functions+line("slipway_serve", c.mark)))
	w.primeTimer = time.AfterFunc(primeAfter, w.prime)
	return w, nil
}

// keepaliveSeconds is short enough, through a ControlMaster, to spare the link its pings, each of which starts a shell.
func (l *Link) keepaliveSeconds() string {
	if l.login.Shared() {
		return "10"
	}
	return "60"
}

// prime has the shell get ready for a request. A failure shows in that request.
func (w *worker) prime() {
	w.writing.Lock()
	defer w.writing.Unlock()
	if !w.primed {
		w.primed = true
		_, _ = io.WriteString(w.stdin, oneLine(""))
	}
}

func (w *worker) isStuck() bool {
	since := w.readingSince.Load()
	return since != 0 && time.Since(time.Unix(0, since)) > stuckAfter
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
	go func() {
		var err error
		result, err = w.exchange(r, out)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return reply{}, ctx.Err()
	case err := <-done:
		if err != nil {
			w.link.discard(w)
			return reply{}, w.link.earlyEnd("")
		}
		return result, nil
	}
}

// exchange sends a request at once, and reads its reply after those of the earlier ones.
func (w *worker) exchange(r request, stdout io.Writer) (reply, error) {
	mark := rand.Text()
	replyRead := make(chan struct{})
	defer close(replyRead)
	defer w.primeTimer.Reset(primeAfter)
	earlierReply, err := w.send(r, mark, replyRead)
	<-earlierReply
	if err != nil {
		return reply{}, err
	}
	return w.readReply(mark, stdout)
}

// send writes a request, and returns a channel that closes when its reply is the next to be read.
func (w *worker) send(r request, mark string, replyRead chan struct{}) (earlierReply <-chan struct{}, err error) {
	// As one line, a body that is cut short is not run in part.
	text := mark + "\n" + oneLine(r.body)
	w.writing.Lock()
	defer w.writing.Unlock()
	switch {
	case !w.primed:
		text = oneLine(r.prelude) + text
	case r.prelude != "":
		// An empty request uses up the prelude that was sent. Its reply has another mark, so it is passed over.
		text = "unused\n" + oneLine("") + oneLine(r.prelude) + text
	}
	earlierReply = w.lastReply
	w.lastReply = replyRead
	w.primed = false
	_, err = io.WriteString(w.stdin, text)
	return earlierReply, err
}

// readReply reads what slipway_frame prints for the request that has the mark.
func (w *worker) readReply(mark string, stdout io.Writer) (reply, error) {
	w.readingSince.Store(time.Now().UnixNano())
	defer w.readingSince.Store(0)
	if err := copyUntil(io.Discard, w.stdout, mark); err != nil {
		return reply{}, err
	}
	buffered := bufio.NewWriterSize(stdout, 32<<10)
	if err := copyUntil(buffered, w.stdout, w.mark); err != nil {
		return reply{}, err
	}
	_ = buffered.Flush()
	var stderr strings.Builder
	if err := copyUntil(&stderr, w.stdout, w.mark); err != nil {
		return reply{}, err
	}
	statusLine, err := w.stdout.ReadString('\n')
	if err != nil {
		return reply{}, err
	}
	status, err := strconv.Atoi(strings.TrimSpace(statusLine))
	return reply{status: status, stderr: stderr.String()}, err
}
