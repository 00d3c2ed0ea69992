package gdb

import (
	"errors"
	"regexp"
	"slices"
	"strconv"

	"slipway/launch/debug/internal/pydump"
)

// maxPythonFrames bounds the frames of a runaway recursion.
const maxPythonFrames = 100

// Python says how the frames of a Python interpreter are replaced by those of the code that it runs.
type Python struct {
	// Command prints the frames of the process whose pid is added to it. Advice says how to install its tool.
	Command []string `json:"command"`
	Advice  string   `json:"advice,omitempty"`
	// Interpreter matches the functions that run Python code, and Glue those through which that calls a library.
	Interpreter *regexp.Regexp `json:"interpreter"`
	Glue        *regexp.Regexp `json:"glue,omitempty"`
	// Installed matches the files that are not the user's own code.
	Installed *regexp.Regexp `json:"installed,omitempty"`
}

// withPython returns the stacks of a stopped process with their Python frames, if they have any.
// If those cannot be had, the first stack has a warning.
func (d *Debugger) withPython(stacks []Stack) []Stack {
	python, process := d.options.Python, d.process.Load()
	if python == nil || process == nil || !slices.ContainsFunc(stacks, python.runsIn) {
		return stacks
	}
	threads, err := pydump.Take(python.Command, process.pid)
	if err != nil {
		stacks[0].Warning = "Python's own frames are missing, since " + err.Error()
		if errors.Is(err, pydump.ErrNoTool) {
			stacks[0].Warning += ". " + python.Advice
		}
		return stacks
	}
	stop := d.stop.Load()
	return python.merge(stacks, threads, d.threadNumbers(), process.pid, stop != nil && stop.Reason == Crashed)
}

// kernelThread matches gdb's names for a thread, such as "Thread 0x7f5d (LWP 81)" and "process 81".
var kernelThread = regexp.MustCompile(`\b(?:LWP|process) (\d+)`)

// threadNumbers returns gdb's number of each thread, by the kernel's id.
func (d *Debugger) threadNumbers() map[int]int {
	numbers := map[int]int{}
	r, _ := d.send("-thread-info")
	for _, t := range r.Get("threads").Parts {
		if match := kernelThread.FindStringSubmatch(t.Str("target-id")); match != nil {
			id, _ := strconv.Atoi(match[1])
			numbers[id] = t.Int("id")
		}
	}
	return numbers
}

func (p *Python) runsIn(stack Stack) bool { return slices.ContainsFunc(stack.Frames, p.interprets) }

func (p *Python) interprets(frame Frame) bool { return p.Interpreter.MatchString(frame.Function) }

func matches(pattern *regexp.Regexp, text string) bool {
	return pattern != nil && pattern.MatchString(text)
}

// merge puts each Python thread into the stack of its native one. One whose id is not known is a stack of its own,
// but for the oldest, which is the process's first thread.
func (p *Python) merge(stacks []Stack, threads []pydump.Thread, numbers map[int]int, pid int, crashed bool) []Stack {
	calls := map[int][]Frame{}
	var unmatched []Stack
	for i, thread := range threads {
		number, known := numbers[thread.ID]
		if !known && i == 0 {
			number, known = numbers[pid]
		}
		switch frames := p.frames(thread); {
		case len(frames) == 0:
		case known:
			calls[number] = frames
		default:
			unmatched = append(unmatched, Stack{Frames: frames})
		}
	}
	// A program that is installed has no other code to show.
	if first := calls[stacks[0].Thread]; !slices.ContainsFunc(first, func(frame Frame) bool { return frame.Own }) {
		for i := range first {
			first[i].Own = true
		}
	}
	interpreter := p.interpreterLibrary(stacks)
	for i, stack := range stacks {
		for j, frame := range stack.Frames {
			if frame.Library == interpreter || matches(p.Installed, frame.Library) {
				stack.Frames[j].Own = false
			}
		}
		if frames := calls[stack.Thread]; frames != nil {
			stacks[i].Frames = p.splice(stack.Frames, frames, interpreter, crashed && i == 0)
		}
	}
	return append(stacks, unmatched...)
}

func (p *Python) frames(thread pydump.Thread) (frames []Frame) {
	for _, call := range thread.Frames[:min(len(thread.Frames), maxPythonFrames)] {
		frames = append(frames, Frame{
			Function: readable(call.Function),
			File:     call.File,
			Line:     call.Line,
			Own:      !matches(p.Installed, call.File),
		})
	}
	return frames
}

// interpreterLibrary returns the library that holds the interpreter, or "" if the program does.
func (p *Python) interpreterLibrary(stacks []Stack) string {
	frames := stacks[slices.IndexFunc(stacks, p.runsIn)].Frames
	return frames[slices.IndexFunc(frames, p.interprets)].Library
}

// splice returns the native frames that the innermost Python frame has called, the Python frames, and the user's own
// frames of a program that embeds the interpreter.
func (p *Python) splice(native, calls []Frame, interpreter string, crashed bool) []Frame {
	first := slices.IndexFunc(native, p.interprets)
	if first < 0 {
		// The native stack is cut short.
		return slices.Concat(native, calls)
	}
	inner := native[:first]
	isGlue := func(frame Frame) bool {
		return !frame.Own && (frame.Library == interpreter || matches(p.Glue, frame.Function))
	}
	for !crashed && len(inner) > 0 && isGlue(inner[len(inner)-1]) {
		inner = inner[:len(inner)-1]
	}
	var outer []Frame
	for _, frame := range native[first:] {
		switch {
		case p.interprets(frame):
			outer = nil
		case frame.Own && frame.File != "":
			outer = append(outer, frame)
		}
	}
	return slices.Concat(inner, calls, outer)
}
