package gdb

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// activeMotion is a motion in progress. gdb forgets a step at any stop, so this holds what it takes
// to pick one up again. The zero value is for a process that just runs.
type activeMotion struct {
	motion Motion
	thread int
	// from is the frame in which it began, and depth the number of frames from there outward,
	// or 0 on a stack too deep to count. For Finish they are those of the caller.
	from  Frame
	depth int
	// returning is whether gdb has been told to finish a call, and arrived whether it has done as told.
	returning, arrived bool
	// typed is a console command with a goal that only gdb knows, so that it cannot be picked up again.
	typed string
}

// until is Next, but goes on while the thread is at an earlier address of its frame, and so leaves a loop.
const until Motion = "until"

func (m Motion) isByLine() bool { return m == Next || m == Step || m == until }

// maxStepDepth is the most frames that are counted for a step.
const maxStepDepth = 2000

// Resume makes the process go on, and does not wait for it to stop. Thread 0 is the one that stopped last.
func (d *Debugger) Resume(ctx context.Context, motion Motion, thread int) error {
	return d.doInTurn(ctx, func() error { return d.resume(motion, Place{Thread: thread}) })
}

// resume heeds the frame of a place only for Finish, which returns from that one.
func (d *Debugger) resume(motion Motion, at Place) error {
	switch {
	case d.core:
		return errCore
	case !d.alive:
		return errNoProcess
	case d.running:
		return nil
	case motion != Continue && motion != until && stepCommand(motion) == "":
		return fmt.Errorf("%q is not a way to go on", motion)
	}
	d.dropValues()
	err := d.startMotion(motion, cmp.Or(at.Thread, d.thread), at.Frame)
	if err != nil {
		d.activeMotion = activeMotion{}
		d.checkKilled()
		return err
	}
	d.stop.Store(nil)
	return nil
}

func stepCommand(motion Motion) string {
	switch motion {
	case Next, Step, Finish:
		return "-exec-" + string(motion)
	case NextInstruction:
		return "-exec-next-instruction"
	case StepInstruction:
		return "-exec-step-instruction"
	}
	return ""
}

func (d *Debugger) startMotion(motion Motion, thread, frame int) error {
	if motion == Continue {
		return d.runFreely()
	}
	// Without these gdb crawls through lazy binding, and loses a step to a longjmp or a C++ exception.
	d.load(func(l *library) bool { return l.named("ld-", "ld64.", "libc.", "libc-", "libgcc_s.") })
	stack, err := d.unwind(thread, 0, maxStepDepth)
	if err != nil {
		return err
	}
	frames, start := stack.Frames, 0
	switch {
	case motion == Finish:
		start = frame + 1
	case motion.isByLine():
		start = max(0, slices.IndexFunc(frames, hasSource))
	}
	if start >= len(frames) {
		return d.runFreely()
	}
	d.activeMotion = activeMotion{motion: motion, thread: thread, from: frames[start]}
	if !stack.More {
		d.activeMotion.depth = len(frames) - start
	}
	if start > 0 {
		return d.returnTo(start)
	}
	return d.step()
}

// hasSource reports whether a frame is one that the user can follow line by line.
func hasSource(f Frame) bool {
	if f.File == "" || f.Own {
		return f.File != ""
	}
	_, err := os.Stat(f.File)
	return err == nil && !isSystem(f.Library)
}

// isFortranStub reports whether a frame is the main that a compiler makes to call the main program.
func isFortranStub(f Frame) bool {
	return f.Function == "main" && strings.HasPrefix(strings.ToLower(filepath.Ext(f.File)), ".f")
}

func (d *Debugger) runFreely() error {
	d.activeMotion = activeMotion{}
	return d.proceed("-exec-continue")
}

func (d *Debugger) step() error {
	d.activeMotion.returning = false
	at := fmt.Sprintf("--thread %d --frame 0", d.activeMotion.thread)
	if d.activeMotion.motion == until {
		// gdb reads no commands during -exec-until, even with mi-async.
		return d.proceed("-interpreter-exec " + at + ` console "until &"`)
	}
	return d.proceed(stepCommand(d.activeMotion.motion) + " " + at)
}

func (d *Debugger) returnTo(frame int) error {
	d.activeMotion.returning = true
	return d.proceed(fmt.Sprintf("-exec-finish --thread %d --frame %d", d.activeMotion.thread, frame-1))
}

func (d *Debugger) proceed(command string) error {
	d.setInternalBreakpoints()
	d.activeMotion.arrived = false
	// The command counts on the frames of the motion's thread.
	if err := d.leaveSpawns(d.activeMotion.thread); err != nil || d.running {
		return err
	}
	r, err := d.send("%s", command)
	if err != nil {
		return withLog(err, r)
	}
	d.running = true
	d.resumedBy = r.Token
	d.logged = ""
	return nil
}

// continueUnseen continues the active motion after a stop that the user has not seen,
// or reports that the motion is at its end.
func (d *Debugger) continueUnseen() {
	thread := d.activeMotion.thread
	err := d.advanceMotion()
	switch {
	case err != nil:
		d.reportCannotResume(thread, err.Error())
	case !d.running:
		d.report(Stop{Reason: Stepped, Thread: thread})
	}
}

// advanceMotion sends the next command of the active motion, or none if it is at its end.
func (d *Debugger) advanceMotion() error {
	m := &d.activeMotion
	if m.typed != "" {
		return fmt.Errorf("gdb has given up %q at a stop on the way, as for a logpoint or a library; give it again", m.typed)
	}
	if m.motion == "" {
		return d.runFreely()
	}
	if !m.arrived {
		if err := d.leaveSpawns(0); err != nil || d.running {
			return err
		}
	}
	byLine := m.motion.isByLine()
	stepped := m.arrived && !m.returning
	if (m.arrived && !byLine) || (stepped && !hasSource(m.from)) {
		return nil
	}
	count := 10 * maxStepDepth
	if stepped {
		count = topFrames
	}
	stack, err := d.unwind(m.thread, 0, count)
	if err != nil || len(stack.Frames) == 0 {
		// The thread has ended.
		return d.runFreely()
	}
	top := stack.Frames[0]
	source := slices.IndexFunc(stack.Frames, func(f Frame) bool {
		return hasSource(f) && (!isFortranStub(f) || isFortranStub(m.from))
	})
	if stepped && source == 0 && m.motion != until {
		return nil
	}
	if stepped && stack.More {
		stack, err = d.unwind(m.thread, 0, 10*maxStepDepth)
		if err != nil {
			return err
		}
	}
	deeper := len(stack.Frames) - m.depth
	if m.depth == 0 || stack.More {
		deeper = max(0, slices.IndexFunc(stack.Frames, func(f Frame) bool { return f.Function == m.from.Function }))
	}
	switch {
	case m.motion == StepInstruction && top.Address != m.from.Address:
		return nil
	case m.motion == Step && deeper > 0 && source == 0:
		return nil
	case deeper > 0:
		return d.returnTo(deeper)
	case !byLine && m.motion != Finish && top.Address == m.from.Address:
		return d.step()
	case !byLine:
		return nil
	case deeper == 0 && top.Line == m.from.Line && top.File == m.from.File && top.Function == m.from.Function:
		return d.step()
	case m.motion == until && deeper == 0 && top.Address <= m.from.Address && top.Function == m.from.Function:
		return d.step()
	case source < 0:
		// It has left main, or the function of its thread.
		return d.runFreely()
	case source > 0:
		// It has returned into a library that had called back.
		m.motion, m.from, m.depth = Finish, stack.Frames[source], len(stack.Frames)-source
		return d.returnTo(source)
	}
	return nil
}
