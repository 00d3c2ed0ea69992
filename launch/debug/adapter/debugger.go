// Package adapter drives one process that has a debugger within itself, through the Debug Adapter Protocol. It runs
// beside that process, and answers in the types of package gdb, so a session need not know which of the two it has.
//
// The adapter must stop and run all threads together. Slipway adds two things to the protocol. configurationDone has
// the argument stopOnEntry, since a session decides on that only after it has set its breakpoints. And a variable's
// presentationHint may have the kind "argument".
package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"
	"time"

	godap "github.com/google/go-dap"

	"slipway/launch/debug/gdb"
)

// detachTimeout is for a process that is too busy to answer. It is left all the same.
const detachTimeout = 5 * time.Second

// Options says how a process is debugged.
type Options struct {
	// Arguments are those of the request attach.
	Arguments map[string]any `json:"arguments,omitempty"`
	// Filters says which of the adapter's exception filters are on.
	Filters map[string]bool `json:"filters,omitempty"`
}

// Debugger is the adapter of one process. Its methods may be called from any goroutine, and wait for Serve.
type Debugger struct {
	options Options
	event   func(gdb.Event)
	// conn is set, or else failure, when ready closes.
	ready   chan struct{}
	conn    *conn
	failure error

	// placing is held while breakpoints are set, and guards requested.
	placing   sync.Mutex
	requested map[string]placement

	mu      sync.Mutex
	started bool
	stop    *gdb.Stop
	// threads holds the adapter's ids of all threads so far. A thread's number is its index plus 1.
	threads []int
	// breakpoints maps the adapter's ids to the session's.
	breakpoints map[int]gdb.Placed
	// sources holds the files that stacks have named.
	sources map[string]bool
}

// New returns a debugger that has no process yet. It calls event in order, from one goroutine.
func New(options Options, event func(gdb.Event)) *Debugger {
	return &Debugger{
		options:     options,
		event:       event,
		ready:       make(chan struct{}),
		requested:   map[string]placement{},
		breakpoints: map[int]gdb.Placed{},
		sources:     map[string]bool{},
	}
}

// Serve speaks to the adapter of a process that waits for its configuration, until that ends or is detached.
func (d *Debugger) Serve(stream io.ReadWriteCloser) {
	defer stream.Close()
	c := newConn(stream)
	if err := d.attach(c); err != nil {
		d.Fail(fmt.Errorf("its debugger cannot start: %w", err))
		return
	}
	d.conn = c
	close(d.ready)
	c.eachEvent(d.handle)
	d.setStop(nil)
}

// Fail takes the place of Serve if there will be no process.
func (d *Debugger) Fail(err error) {
	d.failure = err
	close(d.ready)
}

func (d *Debugger) attach(c *conn) error {
	ctx := context.Background()
	client := object{"adapterID": "slipway", "pathFormat": "path", "linesStartAt1": true, "supportsVariableType": true}
	if err := c.do(ctx, "initialize", client); err != nil {
		return err
	}
	arguments := object{}
	maps.Copy(arguments, d.options.Arguments)
	if err := c.do(ctx, "attach", arguments); err != nil {
		return err
	}
	return c.do(ctx, "setExceptionBreakpoints", d.filtersWith(nil))
}

// Ready waits until the adapter takes requests.
func (d *Debugger) Ready(ctx context.Context) error {
	select {
	case <-d.ready:
		return d.failure
	case <-ctx.Done():
		return ctx.Err()
	}
}

// State tells whether the process has been let run, and where it is. The stop is nil while it runs.
func (d *Debugger) State() (started bool, stop *gdb.Stop) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.started, d.stop
}

// setStop returns the stop that it replaces.
func (d *Debugger) setStop(stop *gdb.Stop) (earlier *gdb.Stop) {
	d.mu.Lock()
	defer d.mu.Unlock()
	earlier, d.stop = d.stop, stop
	return earlier
}

func (d *Debugger) handle(event message) {
	switch event.Event {
	case "stopped":
		if body, ok := bodyOf[godap.StoppedEventBody](event); ok {
			d.stopped(body)
		}
	case "continued":
		// Two threads have stopped at once, and the news of the second has crossed a request to go on.
		if d.setStop(nil) != nil {
			d.event(gdb.Event{Running: true})
		}
	case "breakpoint":
		if body, ok := bodyOf[godap.BreakpointEventBody](event); ok {
			d.changed(body.Breakpoint)
		}
	case "output":
		body, _ := bodyOf[godap.OutputEventBody](event)
		if text := strings.TrimRight(body.Output, "\n"); text != "" && body.Category != "telemetry" {
			d.event(gdb.Event{Output: text})
		}
	}
}

func bodyOf[B any](event message) (body B, ok bool) {
	err := json.Unmarshal(event.Body, &body)
	return body, err == nil
}

// Run lets the process start.
func (d *Debugger) Run(ctx context.Context, stopAtEntry bool) error {
	if err := d.Ready(ctx); err != nil {
		return err
	}
	d.mu.Lock()
	d.started = true
	d.mu.Unlock()
	err := d.conn.do(ctx, "configurationDone", object{"stopOnEntry": stopAtEntry})
	if errors.Is(err, ErrEnded) {
		// A short program may end before its adapter has answered.
		return nil
	}
	return err
}

// Detach lets the process run on by itself.
func (d *Debugger) Detach(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, detachTimeout)
	defer cancel()
	if d.Ready(ctx) == nil {
		_ = d.conn.do(ctx, "disconnect", object{"terminateDebuggee": false})
		_ = d.conn.stream.Close()
	}
}
