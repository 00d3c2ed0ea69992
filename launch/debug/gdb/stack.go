package gdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// page is the number of frames or elements that are given if the caller names none.
const page = 1000

// Threads lists the threads, also of a process that runs.
func (d *Debugger) Threads(ctx context.Context) ([]Thread, error) {
	return inTurn(ctx, d, func() ([]Thread, error) {
		if d.foreground {
			return slices.Clone(d.threads), nil
		}
		return d.listThreads()
	})
}

func (d *Debugger) listThreads() ([]Thread, error) {
	r, err := d.send("-thread-info")
	threads := []Thread{}
	for _, t := range r.Get("threads").Parts {
		threads = append(threads, Thread{ID: t.Int("id"), Name: readable(t.Str("name"))})
	}
	slices.SortFunc(threads, func(a, b Thread) int { return a.ID - b.ID })
	d.threads = slices.Clone(threads)
	return threads, err
}

// Stack returns count frames of a thread, or up to 1000 for a count of 0.
func (d *Debugger) Stack(ctx context.Context, thread, from, count int) (Stack, error) {
	return inspect(ctx, d, func() (Stack, error) {
		if from < 0 || count < 0 {
			return Stack{}, errors.New("frames are counted from 0")
		}
		thread := cmp.Or(thread, d.thread)
		if from > 0 {
			if _, err := d.unwind(thread, 0, min(from, page)); err != nil {
				return Stack{}, err
			}
		}
		return d.unwind(thread, min(from, 1<<30), min(cmp.Or(count, page), 100*page))
	})
}

// Stacks returns the first 100 frames of every thread, that which crashed first. A process that runs goes on.
func (d *Debugger) Stacks(ctx context.Context) ([]Stack, error) { return d.stacks(ctx, false) }

// StacksWithVariables is Stacks, and adds to the first the variables of its innermost frame in the user's own code.
func (d *Debugger) StacksWithVariables(ctx context.Context) ([]Stack, error) {
	return d.stacks(ctx, true)
}

func (d *Debugger) stacks(ctx context.Context, variables bool) ([]Stack, error) {
	return inTurn(ctx, d, func() (stacks []Stack, err error) {
		err = d.whileStopped(func() error {
			if !d.alive {
				return errNoProcess
			}
			threads, err := d.listThreads()
			stop := d.stop.Load()
			for _, t := range threads {
				// One thread that cannot be read should not hide the others.
				stack, _ := d.unwind(t.ID, 0, 100)
				if stop != nil && stop.Reason == Crashed && stop.Thread == t.ID {
					stacks = slices.Insert(stacks, 0, stack)
				} else {
					stacks = append(stacks, stack)
				}
			}
			if variables && len(stacks) > 0 {
				d.addVariables(&stacks[0])
			}
			stacks = d.withPython(stacks)
			return err
		})
		return stacks, err
	})
}

// sampledVariables bounds the time for which a process is held.
const sampledVariables = 200

func (d *Debugger) addVariables(stack *Stack) {
	// The templates of the C++ library are compiled into the program.
	i := slices.IndexFunc(stack.Frames, func(f Frame) bool {
		return f.Own && f.File != "" && !strings.Contains(f.File, "/include/c++/")
	})
	if i < 0 {
		return
	}
	nodes, _ := d.scope(Container{Place: Place{Thread: stack.Thread, Frame: i}, Scope: Locals}, 0, sampledVariables)
	d.summarize(nodes)
	stack.VariablesOf = stack.Frames[i].Function
	for _, n := range nodes {
		if !n.parts {
			// It may be a long string.
			n.Value = shorten(n.Value)
		}
		stack.Variables = append(stack.Variables, Variable{Name: n.Name, Value: n.Value, Type: n.Type})
	}
}

// unwind lists frames, and loads the libraries that they pass through. Whatever gdb shows beyond
// a frame without symbols is a guess, so it takes one library at a time.
func (d *Debugger) unwind(thread, from, count int) (Stack, error) {
	for {
		stack, missing, err := d.listFrames(thread, from, count)
		if err != nil || missing == nil || !d.load(func(l *library) bool { return l == missing }) {
			return stack, err
		}
	}
}

// listFrames also returns the first library on the way whose symbols are missing.
func (d *Debugger) listFrames(thread, from, count int) (stack Stack, missing *library, err error) {
	stack = Stack{Thread: thread, Frames: []Frame{}}
	r, err := d.send("-stack-list-frames --thread %d %d %d", thread, from, from+count)
	if err != nil {
		if from > 0 && strings.Contains(err.Error(), "Not enough frames") {
			err = nil
		}
		return stack, nil, err
	}
	frames := r.Get("stack").Parts
	stack.More = len(frames) > count
	for _, f := range frames[:min(count, len(frames))] {
		frame, l := d.frame(f)
		if missing == nil && l != nil && !l.loaded && frame.Function == "??" {
			missing = l
		}
		stack.Frames = append(stack.Frames, frame)
	}
	return stack, missing, nil
}

func (d *Debugger) frame(f mi.Value) (Frame, *library) {
	frame := Frame{
		Function: readable(cmp.Or(f.Str("func"), "??")),
		Address:  f.Address("addr"),
		File:     cmp.Or(f.Str("fullname"), f.Str("file")),
		Line:     f.Int("line"),
		Library:  f.Str("from"),
	}
	l := d.libraries.find(frame.Library, frame.Address)
	switch {
	case strings.HasSuffix(frame.Function, "@plt"):
		// It stands for a function of some other library.
	case l != nil:
		frame.Library, frame.Own = d.libraries.container.inside(l.name), l.own
	case frame.File != "":
		frame.Own = true
	case frame.Library == "" && frame.Function != "??" && !strings.HasPrefix(frame.Function, "<"):
		// The kernel's code for clock_gettime is in no library either.
		r, _ := d.send("%s", cli(fmt.Sprintf("info symbol %#x", frame.Address)))
		frame.Own = !strings.Contains(r.output, "system-supplied")
	}
	return frame, l
}

// resolvePlace fills in the thread of a place, and loads what it takes to find its frame and print its values.
func (d *Debugger) resolvePlace(at Place) (Place, Frame, error) {
	at.Thread = cmp.Or(at.Thread, d.thread)
	if at.Frame < 0 {
		return at, Frame{}, errors.New("frames are counted from 0")
	}
	d.loadPrinters()
	// A console command may have changed the frames.
	d.values.fortran = fortranFacts{}
	stack, err := d.unwind(at.Thread, 0, min(at.Frame+1, page))
	index := at.Frame
	if err == nil && at.Frame >= page {
		stack, err = d.unwind(at.Thread, at.Frame, 1)
		index = 0
	}
	if err != nil {
		return at, Frame{}, err
	}
	if index >= len(stack.Frames) {
		return at, Frame{}, fmt.Errorf("thread %d has no frame %d", at.Thread, at.Frame)
	}
	return at, stack.Frames[index], nil
}

// options are those that make an MI command act in this place.
func (at Place) options() string { return fmt.Sprintf("--thread %d --frame %d", at.Thread, at.Frame) }
