package gdb

import (
	"context"
	"io"
	"sync/atomic"
	"time"
)

type constantError string

func (e constantError) Error() string { return string(e) }

const (
	// ErrRunning is the answer to a request that needs the process to be stopped.
	ErrRunning = constantError("the process is running; pause it first")
	// ErrEnded is the answer to any request once gdb has gone.
	ErrEnded = constantError("gdb has ended")

	errNoProcess = constantError("the process has not started, or has ended")
	errCore      = constantError("a core file cannot be run or changed")
)

const (
	// interruptInterval is how long to wait for an interrupt before another is sent. A SIGCONT discards one.
	interruptInterval = 200 * time.Millisecond
	// backlog is the number of undelivered events at which the process is made to wait.
	backlog = 1000
)

// Debugger is one gdb. Its methods may be called from any goroutine.
//
// Three goroutines live until gdb's output ends. One reads that output and never blocks on
// anything else. One takes a turn whenever gdb has sent asynchronous records, and acts on them.
// One delivers events.
// Each request takes a turn too, in a goroutine that finishes even if the caller stops waiting,
// so that no request is left half done.
type Debugger struct {
	options   Options
	conn      *conn
	events    *queue[Event]
	delivered chan struct{}
	done      chan struct{}

	process atomic.Pointer[process]
	// container is nil unless the process has other files than gdb.
	container atomic.Pointer[container]
	started   atomic.Bool
	stop      atomic.Pointer[Stop]
	// urgent counts the requests that will not wait for a function call in the process.
	urgent atomic.Int32

	// turn is held by whoever sends commands, and guards all below.
	turn chan struct{}
	// cancelled closes when the caller of the current request stops waiting.
	cancelled       <-chan struct{}
	callInterrupted bool
	core            bool
	// spawn is set from LoadSpawned until Run. entered is whether that or Enter has made the process.
	spawn   func() (int, error)
	entered bool
	execution
	libraries   libraries
	breakpoints breakpoints
	values      values
	format      Format
}

// New talks to a gdb that the caller has started with Arguments. It calls event in order, from one goroutine.
func New(stdin io.Writer, stdout io.Reader, options Options, event func(Event)) *Debugger {
	d := &Debugger{
		options:   options,
		conn:      newConn(stdin),
		events:    newQueue[Event](),
		delivered: make(chan struct{}, 1),
		done:      make(chan struct{}),
		turn:      make(chan struct{}, 1),
	}
	watched := make(chan struct{})
	go d.conn.read(stdout)
	go d.watch(watched)
	go d.deliver(event, watched)
	return d
}

// Done is closed when gdb's output has ended and all events have been delivered.
func (d *Debugger) Done() <-chan struct{} { return d.done }

// State tells whether there has been a process, and where it is. The stop is nil while it runs, and after its end.
func (d *Debugger) State() (started bool, stop *Stop) { return d.started.Load(), d.stop.Load() }

func (d *Debugger) watch(watched chan<- struct{}) {
	defer close(watched)
	var again <-chan time.Time
	for ended := false; !ended; {
		overdue := false
		select {
		case <-d.conn.async.filled:
		case <-again:
			again, overdue = nil, true
		case <-d.conn.ended:
			ended = true
		}
		for d.events.len() > backlog {
			<-d.delivered
		}
		d.turn <- struct{}{}
		d.handleAsync()
		if d.pausing && overdue {
			d.interrupt()
		}
		if d.pausing && again == nil {
			again = time.After(interruptInterval)
		}
		<-d.turn
	}
	// A process outlives a gdb that is killed.
	if p := d.process.Load(); p != nil {
		p.release()
	}
	d.container.Load().close()
}

func (d *Debugger) deliver(event func(Event), watched <-chan struct{}) {
	defer close(d.done)
	for last := false; !last; {
		select {
		case <-d.events.filled:
		case <-watched:
			last = true
		}
		for e, ok := d.events.pop(); ok; e, ok = d.events.pop() {
			event(e)
			wake(d.delivered)
		}
	}
}

func (d *Debugger) emitOutput(text string) { d.events.push(Event{Output: readable(text)}) }

// inTurn does a request in its turn.
func inTurn[T any](ctx context.Context, d *Debugger, request func() (T, error)) (T, error) {
	var none, result T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return none, ctx.Err()
	}
	finished := make(chan error, 1)
	go func() {
		var err error = ErrEnded
		if !closed(d.conn.ended) {
			d.handleAsync()
			d.checkKilled()
			d.cancelled = ctx.Done()
			result, err = request()
			d.cancelled = nil
		}
		<-d.turn
		finished <- err
	}()
	select {
	case err := <-finished:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// doInTurn is inTurn for a request with no result.
func (d *Debugger) doInTurn(ctx context.Context, request func() error) error {
	_, err := inTurn(ctx, d, func() (struct{}, error) { return struct{}{}, request() })
	return err
}

// inspect is inTurn for a request that needs a stopped process.
func inspect[T any](ctx context.Context, d *Debugger, request func() (T, error)) (T, error) {
	return inTurn(ctx, d, func() (none T, err error) {
		switch {
		case d.running:
			return none, ErrRunning
		case !d.alive:
			return none, errNoProcess
		}
		defer d.useFormat(ctx)()
		return request()
	})
}
