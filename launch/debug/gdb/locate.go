package gdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// Data is a variable to watch, in terms by which each rank finds its own address for it.
type Data struct {
	// Serial is the caller's. A rank finds the address once for each, although an index in Expression may change.
	Serial     int    `json:"serial,omitempty"`
	Expression string `json:"expression"`
	// Place is the frame in which the user has chosen it, and Function, File and Line are those of that frame.
	Place    Place  `json:"place,omitzero"`
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	// Local is whether Expression has its meaning only in a frame of Function.
	Local bool `json:"local,omitempty"`
	// Static is whether it has its address from the program's start on.
	Static bool `json:"static,omitempty"`
}

// location is where one rank has a Data.
type location struct {
	// pointer is a value in gdb's history, such as $3. "watch -location" fails in Fortran and for a type
	// that has no name, and gdb watches through a convenience variable only by single steps.
	pointer string
	address uint64
	// static is whether the address is within a symbol.
	static bool
	// owner is nil unless it lies on a stack.
	owner *activation
}

// activation is the frame of one call, counted from the outermost, so that it is found again from deeper calls.
type activation struct {
	thread, depth int
	function      string
}

// DescribeData returns the Data of a container's variable. If the container is only a Place, name is an expression.
func (d *Debugger) DescribeData(ctx context.Context, in Container, name string) (Data, error) {
	return inspect(ctx, d, func() (Data, error) {
		if d.core {
			return Data{}, errCore
		}
		at, expression, err := d.expressionFor(in, name)
		if err != nil {
			return Data{}, err
		}
		at, frame, err := d.resolvePlace(at)
		if err != nil {
			return Data{}, err
		}
		found, err := d.locate(at, expression)
		if err != nil {
			return Data{}, err
		}
		local := d.usesFrame(at, expression)
		return Data{
			Expression: expression,
			Place:      at,
			Function:   frame.Function,
			File:       frame.File,
			Line:       frame.Line,
			Local:      local,
			Static:     found.static && !local,
		}, nil
	})
}

// expressionFor leaves a typed expression as it is, since that may call a function: C++ reaches much of its data
// through those that return a reference.
func (d *Debugger) expressionFor(in Container, name string) (Place, string, error) {
	if in.Handle == 0 && in.Scope == "" {
		if strings.TrimSpace(name) == "" {
			return Place{}, "", errors.New("the expression is empty")
		}
		return in.Place, strings.TrimSpace(oneLine(name)), nil
	}
	n, err := d.member(in, name)
	if err != nil {
		return Place{}, "", err
	}
	if n.Expression == "" {
		return Place{}, "", fmt.Errorf("no expression leads to %s, so it cannot be watched", name)
	}
	return n.at, n.Expression, nil
}

// usesFrame reports whether an expression may depend on a frame's variables. In a method any name may be a member.
func (d *Debugger) usesFrame(at Place, expression string) bool {
	locals, _ := d.localNames(at)
	names := strings.FieldsFunc(expression, func(c rune) bool { return !isNameCharacter(c) })
	return slices.ContainsFunc(append(names, "this"), func(name string) bool {
		return slices.Contains(locals, name) || slices.Contains(locals, strings.ToLower(name))
	})
}

// locate finds the memory that an expression stands for.
func (d *Debugger) locate(at Place, expression string) (*location, error) {
	if changesState(expression) {
		return nil, fmt.Errorf("%s assigns; name only the variable", expression)
	}
	path, err := d.translate(at, oneLine(expression))
	if err != nil {
		return nil, err
	}
	r, err := d.printIn(at, "print &("+path+")")
	if mentions(err, "not located in memory", "Address requested for") {
		return nil, fmt.Errorf("%s is not in memory, so it cannot be watched", expression)
	}
	if err != nil {
		return nil, err
	}
	pointer, shown, _ := strings.Cut(strings.TrimSpace(r.output), " = ")
	_, place, _ := strings.Cut(shown, "0x")
	digits, rest, _ := strings.Cut(place, " ")
	address, err := strconv.ParseUint(digits, 16, 64)
	if err != nil || !strings.HasPrefix(pointer, "$") {
		return nil, fmt.Errorf("gdb gives no address for %s", expression)
	}
	if _, err := d.send("-data-read-memory-bytes %#x 1", address); err != nil {
		return nil, fmt.Errorf("%s is at %#x, where the process has no memory", expression, address)
	}
	return &location{pointer: pointer, address: address, static: strings.HasPrefix(rest, "<")}, nil
}

// printIn runs a console command that evaluates expressions in a frame. Few call a function, and only those pay for
// guardCall.
func (d *Debugger) printIn(at Place, command string) (reply, error) {
	send := func() (reply, error) { return d.sendIn(at, command) }
	restore := d.forbidCalls()
	r, err := send()
	restore()
	if isRefusedCall(err) {
		return d.guardCall(send)
	}
	return r, err
}

// sendIn runs a console command in a frame.
func (d *Debugger) sendIn(at Place, command string) (reply, error) {
	return d.send("-interpreter-exec %s console %s", at.options(), mi.Quote(command))
}

// redZone is at least as many bytes as a function may use beyond the stack pointer.
const redZone = 512

// ownerOf returns the call in whose frame an address lies, or nil if it is not on the thread's stack.
func (d *Debugger) ownerOf(thread int, address uint64) *activation {
	value, _ := d.print(Place{Thread: thread}, "$sp")
	if top := firstAddress(value); top == 0 || address+redZone < top {
		return nil
	}
	stack, err := d.unwind(thread, 0, maxStepDepth)
	if err != nil || stack.More {
		return nil
	}
	end := func(frame int) uint64 {
		r, _ := d.sendIn(Place{Thread: thread, Frame: frame}, "info frame")
		return firstAddress(r.output)
	}
	// A thread's outermost frame has the address 0.
	frames := len(stack.Frames)
	for frames > 0 && end(frames-1) == 0 {
		frames--
	}
	i := sort.Search(frames, func(frame int) bool { return end(frame) > address })
	if i == frames {
		return nil
	}
	// A function that is inlined has the frame of its caller.
	for i+1 < frames && end(i+1) == end(i) {
		i++
	}
	return &activation{thread: thread, depth: len(stack.Frames) - i, function: stack.Frames[i].Function}
}

// hasReturned reports whether a call is over, so that its part of the stack may be another's by now.
func (d *Debugger) hasReturned(c *activation) bool {
	if c == nil {
		return false
	}
	stack, err := d.unwind(c.thread, 0, 10*maxStepDepth)
	if stack.More {
		return false
	}
	i := len(stack.Frames) - c.depth
	return err != nil || i < 0 || stack.Frames[i].Function != c.function
}
