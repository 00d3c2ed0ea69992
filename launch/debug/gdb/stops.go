package gdb

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"slipway/launch/debug/gdb/internal/mi"
)

// execution is what the process is doing. It stops more often than the user sees: for a library
// that is loaded, a breakpoint that logs, a request that needs it stopped, or a scheduler's SIGSTOP.
type execution struct {
	alive   bool
	running bool
	// foreground is for a console command that runs the process. gdb reads nothing until it stops.
	foreground bool
	// pausing makes the next stop one that the user sees.
	pausing bool
	// holding keeps the process at the next stop that the user does not see, and held is whether it has come.
	holding, held bool
	// resumedBy is the token of the command that made it run.
	resumedBy    int
	activeMotion activeMotion
	// thread stopped last, and threads is the last list of all.
	thread  int
	threads []Thread
	// logged is what gdb has logged since the process went on.
	logged string
}

// handleAsync acts on the asynchronous records so far. Those that this causes are left
// for the next turn, or else a breakpoint that logs in a loop would keep all requests waiting.
func (d *Debugger) handleAsync() {
	for range d.conn.async.len() {
		if r, ok := d.conn.async.pop(); ok {
			d.handle(r)
		}
	}
}

// handleSymbolRecords acts on the records about libraries and breakpoints that a command has caused.
func (d *Debugger) handleSymbolRecords() {
	aboutSymbols := func(r mi.Record) bool {
		return strings.HasPrefix(r.Class, "library-") || strings.HasPrefix(r.Class, "breakpoint-")
	}
	for _, r := range d.conn.async.extract(aboutSymbols) {
		d.handle(r)
	}
}

func (d *Debugger) handle(r mi.Record) {
	switch {
	case r.Kind == mi.Log:
		if len(d.logged) < 1000 {
			d.logged += r.Text
		}
	case r.Kind == mi.Result:
		// gdb may say that the process runs, and then fail to make it.
		if r.Class == "error" && r.Token != 0 && r.Token == d.resumedBy && d.running {
			d.running = false
			why := strings.Join(strings.Fields(d.logged+r.Str("msg")), " ")
			d.reportCannotResume(d.activeMotion.thread, why)
		}
	case r.Class == "library-loaded":
		d.libraries.add(r.Value, d.process.Load())
	case r.Class == "library-unloaded":
		d.libraries.remove(r.Str("host-name"))
	case r.Class == "breakpoint-modified":
		d.breakpointModified(r.Value)
	case r.Class == "breakpoint-deleted":
		d.breakpointDeleted(r.Int("id"))
	case !d.alive || d.core:
	case r.Class == "thread-group-exited" && r.Str("id") == "i1":
		d.exited(r.Value)
	case r.Class == "running" && !d.running:
		d.noteConsoleResume()
	case r.Class == "stopped" && d.running && !strings.HasPrefix(r.Str("reason"), "exited"):
		d.stopped(r.Value)
	}
}

// noteConsoleResume notes that a console command has made the process go on.
func (d *Debugger) noteConsoleResume() {
	d.running, d.foreground = true, true
	d.activeMotion = activeMotion{}
	d.values.nodes, d.values.fortran = nil, fortranFacts{}
	d.stop.Store(nil)
	d.events.push(Event{Running: true})
}

func (d *Debugger) exited(group mi.Value) {
	var exit Exit
	if code, err := strconv.ParseInt(group.Str("exit-code"), 8, 32); err == nil {
		exit.Code = int(code)
	} else {
		// It has no value if gdb itself has killed the process.
		r, _ := d.send("-data-evaluate-expression $_exitsignal")
		exit.Signal = cmp.Or(r.Int("value"), 9)
	}
	d.forgetProcess()
	d.events.push(Event{Exited: &exit})
}

// checkKilled ends a process that was killed while it stood still, which gdb would find out only by failing.
func (d *Debugger) checkKilled() {
	if p := d.process.Load(); p != nil && !d.running && p.dying() {
		d.killProcess()
	}
}

func (d *Debugger) killProcess() {
	d.try("%s", cli("kill"))
	d.forgetProcess()
	d.events.push(Event{Exited: &Exit{Signal: 9}})
}

// reportCannotResume reports a process that could not be made to go on.
func (d *Debugger) reportCannotResume(thread int, why string) {
	d.checkKilled()
	if d.alive && !closed(d.conn.ended) {
		d.report(Stop{Reason: Paused, Thread: thread, Text: "cannot go on: " + readable(why)})
	}
}

// forgetProcess is for one that has ended or that gdb has left, which it also does at the end of its input.
func (d *Debugger) forgetProcess() {
	d.execution = execution{}
	if p := d.process.Swap(nil); p != nil {
		p.release()
	}
	d.stop.Store(nil)
}

// stopped reports a stop, or else goes on with what the process was doing.
func (d *Debugger) stopped(r mi.Value) {
	d.running, d.foreground = false, false
	stop := Stop{Thread: r.Int("thread-id")}
	reached := d.classifyHits(r.Int("bkptno"), &stop)
	d.classifyWatchpoints(r, &stop)
	d.loadWanted()
	reason, signal := r.Str("reason"), r.Str("signal-name")
	switch {
	case d.classifyException(reached, signal, &stop):
	case reason == "signal-received" && signal != "SIGSTOP" && signal != "0":
		stop.Reason, stop.Cause, stop.Text = Crashed, signal, r.Str("signal-meaning")
	case stop.Reason != "":
		if _, failure, ok := strings.Cut(d.logged, "Error in testing"); ok {
			stop.Text = readable("Error in testing " + strings.Join(strings.Fields(failure), " "))
			d.emitOutput(stop.Text)
		}
	case r.Has("return-value") && (d.activeMotion.motion == Finish || d.activeMotion.motion == ""):
		stop.Reason, stop.Text = Stepped, "returned "+printed(r.Str("return-value"))
	case reason == "end-stepping-range" || reason == "function-finished" || reason == "location-reached":
		d.activeMotion.arrived = true
		if d.activeMotion.motion == "" {
			stop.Reason = Stepped
		}
	case reason == "" && (d.activeMotion.returning || d.activeMotion.motion == Finish):
		// gdb gives no reason on the return from a function that has no debug information.
		d.activeMotion.arrived = true
	case reason == "":
		stop.Reason, stop.Text = Paused, readable(strings.TrimSpace(d.logged))
	}
	switch {
	case !d.alive:
	case stop.Reason != "":
		d.report(stop)
	case d.pausing:
		// The kernel gives the interrupt to any thread, and the user's own is of more interest.
		d.report(Stop{Reason: Paused, Thread: cmp.Or(d.activeMotion.thread, 1)})
	case d.holding:
		d.held = true
	default:
		d.continueUnseen()
	}
}

func (d *Debugger) report(stop Stop) {
	d.pausing, d.activeMotion = false, activeMotion{}
	stop = d.describeStop(stop)
	d.stop.Store(&stop)
	d.events.push(Event{Stopped: &stop})
}

// topFrames is as many as an editor asks for at first.
const topFrames = 20

func (d *Debugger) describeStop(stop Stop) Stop {
	stop.Threads, _ = d.listThreads()
	listed := slices.ContainsFunc(stop.Threads, func(t Thread) bool { return t.ID == stop.Thread })
	if !listed && len(stop.Threads) > 0 {
		stop.Thread = stop.Threads[0].ID
	}
	d.thread = stop.Thread
	if stop.Reason == Crashed {
		stop.Frame = userFrame(d.searchStack(stop.Thread))
	}
	if top, missing, err := d.listFrames(stop.Thread, 0, topFrames); err == nil && missing == nil {
		stop.Top = &top
	}
	return stop
}

func (d *Debugger) interrupt() {
	if p := d.process.Load(); p != nil && d.running && !d.conn.async.has(is("stopped")) {
		p.interrupt()
	}
}

// Pause stops the process. A Stopped event follows, unless it had stopped already.
func (d *Debugger) Pause(ctx context.Context) error {
	d.urgent.Add(1)
	defer d.urgent.Add(-1)
	return d.doInTurn(ctx, func() error {
		d.pausing = d.running
		d.interrupt()
		wake(d.conn.async.filled)
		return nil
	})
}

// whileStopped does something that needs the process stopped. One that runs is stopped unseen, and goes on after.
func (d *Debugger) whileStopped(action func() error) error {
	d.holding = true
	defer func() {
		held := d.held
		d.holding, d.held = false, false
		if held {
			d.continueUnseen()
		}
	}()
	again := time.NewTicker(interruptInterval)
	defer again.Stop()
	for due := true; d.running; d.handleAsync() {
		if due {
			d.interrupt()
			due = false
		}
		select {
		case <-d.conn.asyncArrived:
		case <-again.C:
			due = true
		case <-d.cancelled:
			return context.Canceled
		case <-d.conn.ended:
			return ErrEnded
		}
	}
	return action()
}

// awaitStop waits for the stop that follows an attach, or for the end of the process, and tells no one of the stop.
func (d *Debugger) awaitStop() error {
	for d.alive {
		r, ok := d.conn.async.pop()
		switch {
		case !ok:
			select {
			case <-d.conn.asyncArrived:
			case <-time.After(interruptInterval):
				// A SIGCONT may have discarded the signal, or gdb have taken it for one of its own.
				if p := d.process.Load(); p.runs() && !p.suspended.Load() {
					p.interrupt()
				}
			case <-d.conn.ended:
				return ErrEnded
			}
		case r.Class == "stopped":
			return nil
		case r.Kind != mi.Exec:
			d.handle(r)
		}
	}
	return nil
}
