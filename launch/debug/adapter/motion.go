package adapter

import (
	"cmp"
	"context"
	"errors"
	"slices"

	godap "github.com/google/go-dap"

	"slipway/launch/debug/gdb"
)

// topFrames is how many frames come with a stop.
const topFrames = 20

var (
	reasons = map[string]gdb.Reason{
		"entry":               gdb.AtEntry,
		"breakpoint":          gdb.AtBreakpoint,
		"function breakpoint": gdb.AtBreakpoint,
		"step":                gdb.Stepped,
		"exception":           gdb.Crashed,
	}
	commands = map[gdb.Motion]string{gdb.Continue: "continue", gdb.Next: "next", gdb.Step: "stepIn", gdb.Finish: "stepOut"}
)

// stopped adds the threads and the top of the stack to the adapter's news of a stop, and passes that on.
func (d *Debugger) stopped(body godap.StoppedEventBody) {
	ctx := context.Background()
	threads, err := d.listThreads(ctx)
	if err != nil {
		return
	}
	stop := &gdb.Stop{
		Reason:  cmp.Or(reasons[body.Reason], gdb.Paused),
		Thread:  d.threadNumber(body.ThreadId),
		Threads: threads,
		Hit:     d.sessionIDs(body.HitBreakpointIds),
	}
	if stop.Reason == gdb.Paused {
		// The thread that happens to stop first is often a library's.
		stop.Thread = threads[0].ID
	}
	if top, err := d.stack(ctx, stop.Thread, 0, topFrames); err == nil {
		stop.Top = &top
	}
	if body.Reason == "breakpoint" && len(stop.Hit) == 0 {
		stop.Hit = d.placedAtTop(stop.Top)
	}
	if stop.Reason == gdb.Crashed {
		d.describeException(ctx, stop, body.ThreadId)
	}
	d.setStop(stop)
	d.event(gdb.Event{Stopped: stop})
}

// listThreads returns at least one thread. The adapter lists the main thread first, which so becomes number 1.
func (d *Debugger) listThreads(ctx context.Context) ([]gdb.Thread, error) {
	body, err := ask[godap.ThreadsResponseBody](ctx, d.conn, "threads", object{})
	if err != nil {
		return nil, err
	}
	if len(body.Threads) == 0 {
		return nil, ErrEnded
	}
	threads := make([]gdb.Thread, len(body.Threads))
	for i, thread := range body.Threads {
		threads[i] = gdb.Thread{ID: d.threadNumber(thread.Id), Name: thread.Name}
	}
	return threads, nil
}

func (d *Debugger) threadNumber(id int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Contains(d.threads, id) {
		d.threads = append(d.threads, id)
	}
	return slices.Index(d.threads, id) + 1
}

// threadID returns the adapter's id of a thread.
func (d *Debugger) threadID(number int) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if number < 1 || number > len(d.threads) {
		return 0, errors.New("there is no such thread")
	}
	return d.threads[number-1], nil
}

// stoppedThread returns the number of a thread of a process that is stopped, where 0 is the one that stopped.
func (d *Debugger) stoppedThread(number int) (int, error) {
	_, stop := d.State()
	if stop == nil {
		return 0, gdb.ErrRunning
	}
	return cmp.Or(number, stop.Thread), nil
}

// Resume lets the process go on. It does not wait for the adapter, which answers only once a thread has woken.
func (d *Debugger) Resume(_ context.Context, motion gdb.Motion, thread int) error {
	command, known := commands[motion]
	if !known {
		return errors.New("its debugger steps by lines, and not by instructions")
	}
	thread, err := d.stoppedThread(thread)
	if err != nil {
		return err
	}
	id, err := d.threadID(thread)
	if err != nil {
		return err
	}
	d.setStop(nil)
	_, err = d.conn.send(command, object{"threadId": id})
	return err
}

// Pause asks a process that runs to stop.
func (d *Debugger) Pause(ctx context.Context) error {
	if started, stop := d.State(); !started || stop != nil {
		return nil
	}
	threads, err := d.listThreads(ctx)
	if err != nil {
		return err
	}
	id, err := d.threadID(threads[0].ID)
	if err != nil {
		return err
	}
	return d.conn.do(ctx, "pause", object{"threadId": id})
}
