package gdb

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"slipway/launch/debug/gdb/internal/mi"
)

// maxOutput bounds what is kept of one command's console output.
const maxOutput = 1 << 20

// reply is gdb's answer to a command.
type reply struct {
	mi.Record
	output, log string
}

// conn pairs commands, one at a time, with their replies, and queues everything else.
type conn struct {
	stdin io.Writer
	// async holds the records that answer no command.
	async *queue[mi.Record]
	// asyncArrived wakes a request that waits for such a record in its turn. The queue's
	// own signal wakes Debugger.watch.
	asyncArrived chan struct{}
	ended        chan struct{}

	mu          sync.Mutex
	token       int
	waiting     chan reply
	output, log strings.Builder
}

func newConn(stdin io.Writer) *conn {
	return &conn{
		stdin:        stdin,
		async:        newQueue[mi.Record](),
		asyncArrived: make(chan struct{}, 1),
		ended:        make(chan struct{}),
	}
}

func (c *conn) read(stdout io.Reader) {
	defer close(c.ended)
	mi.ReadAll(stdout, c.route)
}

func (c *conn) route(r mi.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case r.Kind == mi.Result && c.waiting != nil && r.Token == c.token:
		c.waiting <- reply{r, c.output.String(), c.log.String()}
		c.waiting = nil
	case r.Kind == mi.Console || r.Kind == mi.Target:
		if c.waiting != nil && c.output.Len() < maxOutput {
			c.output.WriteString(r.Text)
		}
	case r.Kind == mi.Log && c.waiting != nil:
		if c.log.Len() < maxOutput {
			c.log.WriteString(r.Text)
		}
	default:
		c.async.push(r)
		wake(c.asyncArrived)
	}
}

// exchange sends a command and waits for its reply. It calls slow now and then while it waits.
func (c *conn) exchange(command string, slow func()) (reply, error) {
	answer := make(chan reply, 1)
	c.mu.Lock()
	c.token++
	token := c.token
	c.waiting = answer
	c.output.Reset()
	c.log.Reset()
	c.mu.Unlock()
	if _, err := fmt.Fprintf(c.stdin, "%d%s\n", token, command); err != nil {
		return reply{}, ErrEnded
	}
	tick := time.NewTicker(interruptInterval)
	defer tick.Stop()
	for {
		select {
		case r := <-answer:
			if r.Class == "error" {
				return r, errors.New(readable(strings.TrimSpace(r.Str("msg"))))
			}
			return r, nil
		case <-c.ended:
			if len(answer) == 0 {
				return reply{}, ErrEnded
			}
		case <-tick.C:
			slow()
		}
	}
}

// send runs an MI command. Any text of the user's among args must have been through mi.Quote.
func (d *Debugger) send(format string, args ...any) (reply, error) {
	return d.conn.exchange(fmt.Sprintf(format, args...), d.interruptCallIfNeeded)
}

// try runs a command whose failure changes nothing, such as a setting that an old gdb lacks.
func (d *Debugger) try(format string, args ...any) { _, _ = d.send(format, args...) }

// cli makes an MI command of a console command, which stays one command whatever it holds.
func cli(command string) string { return "-interpreter-exec console " + mi.Quote(command) }

// interruptCallIfNeeded breaks off a function call in the process, if its caller has gone or another cannot wait.
func (d *Debugger) interruptCallIfNeeded() {
	p := d.process.Load()
	needed := closed(d.cancelled) || d.urgent.Load() > 0
	if p != nil && needed && p.runs() {
		d.callInterrupted = true
		p.interrupt()
	}
}
