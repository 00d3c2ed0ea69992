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

// course is a motion in progress. gdb forgets a step at any stop, so this holds what it takes
// to pick one up again. The zero value is for a process that just runs.
type course struct {
	motion Motion
	thread int
	// from is the frame in which it began, and depth the number of frames from there outward,
	// or 0 on a stack too deep to count. For Finish they are those of the caller.
	from  Frame
	depth int
	// returning is whether gdb has been told to finish a call, and arrived whether it has done as told.
	returning, arrived bool
}

// deepest is the most frames that are counted for a step.
const deepest = 2000

// Resume makes the process go on, and does not wait for it to stop. Thread 0 is the one that stopped last.
func (d *Debugger) Resume(ctx context.Context, motion Motion, thread int) error {
	return d.do(ctx, func() error { return d.resume(motion, thread) })
}

func (d *Debugger) resume(motion Motion, thread int) error {
	switch {
	case d.core:
		return errCore
	case !d.alive:
		return errNoProcess
	case d.running:
		return nil
	case motion != Continue && stepCommand(motion) == "":
		return fmt.Errorf("%q is not a way to go on", motion)
	}
	d.dropValues()
	err := d.setOut(motion, cmp.Or(thread, d.thread))
	if err != nil {
		d.course = course{}
		d.noticeDeath()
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

func (d *Debugger) setOut(motion Motion, thread int) error {
	if motion == Continue {
		return d.runFreely()
	}
	// Without these gdb crawls through lazy binding, and loses a step to a longjmp or a C++ exception.
	d.load(func(l *library) bool { return l.named("ld-", "ld64.", "libc.", "libc-", "libgcc_s.") })
	stack, err := d.unwind(thread, 0, deepest)
	if err != nil {
		return err
	}
	frames, start := stack.Frames, 0
	switch motion {
	case Finish:
		start = 1
	case Next, Step:
		start = max(0, slices.IndexFunc(frames, hasSource))
	}
	if start >= len(frames) {
		return d.runFreely()
	}
	d.course = course{motion: motion, thread: thread, from: frames[start]}
	if !stack.More {
		d.course.depth = len(frames) - start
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
	d.course = course{}
	return d.proceed("-exec-continue")
}

func (d *Debugger) step() error {
	d.course.returning = false
	return d.proceed(fmt.Sprintf("%s --thread %d --frame 0", stepCommand(d.course.motion), d.course.thread))
}

func (d *Debugger) returnTo(frame int) error {
	d.course.returning = true
	return d.proceed(fmt.Sprintf("-exec-finish --thread %d --frame %d", d.course.thread, frame-1))
}

func (d *Debugger) proceed(command string) error {
	d.arm()
	r, err := d.send("%s", command)
	if err != nil {
		return withLog(err, r)
	}
	d.running, d.resumedBy, d.complaint, d.course.arrived = true, r.Token, "", false
	return nil
}

// goOn continues the course after a stop that the user has not seen, or reports that it is at its end.
func (d *Debugger) goOn() {
	thread := d.course.thread
	switch err := d.steer(); {
	case err != nil:
		d.stuck(thread, err.Error())
	case !d.running:
		d.report(Stop{Reason: Stepped, Thread: thread})
	}
}

// steer sends the next command of the course, or none if it is at its end.
func (d *Debugger) steer() error {
	c := &d.course
	if c.motion == "" {
		return d.runFreely()
	}
	byLine := c.motion == Next || c.motion == Step
	stepped := c.arrived && !c.returning
	if c.arrived && !byLine || stepped && !hasSource(c.from) {
		return nil
	}
	count := 10 * deepest
	if stepped {
		count = topFrames
	}
	stack, err := d.unwind(c.thread, 0, count)
	if err != nil || len(stack.Frames) == 0 {
		// The thread has ended.
		return d.runFreely()
	}
	top := stack.Frames[0]
	source := slices.IndexFunc(stack.Frames, func(f Frame) bool {
		return hasSource(f) && (!isFortranStub(f) || isFortranStub(c.from))
	})
	if stepped && source == 0 {
		return nil
	}
	if stepped && stack.More {
		if stack, err = d.unwind(c.thread, 0, 10*deepest); err != nil {
			return err
		}
	}
	deeper := len(stack.Frames) - c.depth
	if c.depth == 0 || stack.More {
		deeper = max(0, slices.IndexFunc(stack.Frames, func(f Frame) bool { return f.Function == c.from.Function }))
	}
	switch {
	case c.motion == StepInstruction && top.Address != c.from.Address:
		return nil
	case c.motion == Step && deeper > 0 && source == 0:
		return nil
	case deeper > 0:
		return d.returnTo(deeper)
	case !byLine && c.motion != Finish && top.Address == c.from.Address:
		return d.step()
	case !byLine:
		return nil
	case deeper == 0 && top.Line == c.from.Line && top.File == c.from.File && top.Function == c.from.Function:
		return d.step()
	case source < 0:
		// It has left main, or the function of its thread.
		return d.runFreely()
	case source > 0:
		// It has returned into a library that had called back.
		c.motion, c.from, c.depth = Finish, stack.Frames[source], len(stack.Frames)-source
		return d.returnTo(source)
	}
	return nil
}
