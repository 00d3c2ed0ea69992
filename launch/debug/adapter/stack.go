package adapter

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	godap "github.com/google/go-dap"

	"slipway/launch/debug/gdb"
)

// Stack returns count frames of a thread, or with 0 all, from the one with the index from.
func (d *Debugger) Stack(ctx context.Context, thread, from, count int) (gdb.Stack, error) {
	thread, err := d.stoppedThread(thread)
	if err != nil {
		return gdb.Stack{}, err
	}
	return d.stack(ctx, thread, from, count)
}

// Stacks returns those of all threads, and first that of the one which has stopped. The process may be running.
func (d *Debugger) Stacks(ctx context.Context) ([]gdb.Stack, error) {
	started, stop := d.State()
	if !started {
		return nil, errors.New("the process has not started")
	}
	threads, err := d.listThreads(ctx)
	if err != nil {
		return nil, err
	}
	var stacks []gdb.Stack
	for _, thread := range threads {
		stack, err := d.stack(ctx, thread.ID, 0, 0)
		switch {
		case err != nil:
			return nil, err
		case stop != nil && stop.Thread == thread.ID:
			stacks = slices.Insert(stacks, 0, stack)
		case len(stack.Frames) > 0:
			stacks = append(stacks, stack)
		}
	}
	return stacks, nil
}

// AddVariables gives a stack those of its innermost frame in the user's own code. A process that runs has none.
func (d *Debugger) AddVariables(ctx context.Context, stack *gdb.Stack) {
	const mostVariables, mostCharacters = 200, 200
	i := slices.IndexFunc(stack.Frames, func(frame gdb.Frame) bool { return frame.Own })
	locals := gdb.Container{Place: gdb.Place{Thread: stack.Thread, Frame: i}, Scope: gdb.Locals}
	variables, err := d.Variables(ctx, locals, 0, mostVariables)
	if err != nil {
		return
	}
	stack.VariablesOf = stack.Frames[i].Function
	for _, v := range variables {
		if letters := []rune(v.Value); len(letters) > mostCharacters {
			v.Value = string(letters[:mostCharacters]) + "..."
		}
		stack.Variables = append(stack.Variables, gdb.Variable{Name: v.Name, Value: v.Value, Type: v.Type})
	}
}

func (d *Debugger) stack(ctx context.Context, thread, from, count int) (gdb.Stack, error) {
	all, err := d.frames(ctx, thread)
	if err != nil {
		return gdb.Stack{}, err
	}
	wanted := page(all, from, count)
	stack := gdb.Stack{Thread: thread, Frames: make([]gdb.Frame, len(wanted)), More: from+len(wanted) < len(all)}
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, frame := range wanted {
		stack.Frames[i] = gdb.Frame{Function: frame.Name, Own: frame.PresentationHint != "subtle"}
		// Code that was made at run time has a name such as <string>.
		if frame.Source != nil && filepath.IsAbs(frame.Source.Path) {
			file := filepath.Clean(frame.Source.Path)
			stack.Frames[i].File, stack.Frames[i].Line = file, frame.Line
			d.sources[file] = true
		}
	}
	return stack, nil
}

func (d *Debugger) frames(ctx context.Context, thread int) ([]godap.StackFrame, error) {
	id, err := d.threadID(thread)
	if err != nil {
		return nil, err
	}
	body, err := ask[godap.StackTraceResponseBody](ctx, d.conn, "stackTrace", object{"threadId": id})
	return body.StackFrames, err
}

// frameID returns the adapter's id of a frame of a process that is stopped.
func (d *Debugger) frameID(ctx context.Context, at gdb.Place) (int, error) {
	thread, err := d.stoppedThread(at.Thread)
	if err != nil {
		return 0, err
	}
	frames, err := d.frames(ctx, thread)
	if err != nil {
		return 0, err
	}
	if at.Frame < 0 || at.Frame >= len(frames) {
		return 0, errors.New("the thread has no such frame in your own code")
	}
	return frames[at.Frame].Id, nil
}

// page returns count items, or with 0 all, from the one with the index from.
func page[T any](all []T, from, count int) []T {
	rest := all[min(from, len(all)):]
	if count > 0 && count < len(rest) {
		return rest[:count]
	}
	return rest
}
