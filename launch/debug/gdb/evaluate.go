package gdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

const errEffects = constantError("this expression would change the process; evaluate it in the console")

// Evaluate gives the value of an expression. Without mayCall it neither assigns nor calls a function.
// A call runs in its thread alone and passes breakpoints. It is undone if it crashes, or when ctx ends.
func (d *Debugger) Evaluate(ctx context.Context, at Place, expression string, mayCall bool) (Variable, error) {
	return inspect(ctx, d, func() (Variable, error) { return d.evaluate(at, expression, mayCall) })
}

func (d *Debugger) evaluate(at Place, expression string, mayCall bool) (Variable, error) {
	expression = strings.TrimSpace(oneLine(expression))
	if expression == "" {
		return Variable{}, errors.New("the expression is empty")
	}
	at, _, err := d.resolvePlace(at)
	if err != nil {
		return Variable{}, err
	}
	// The mouse passes over many words that are no symbols, which is no reason to load the system's libraries.
	candidates := notSystem
	if mayCall {
		candidates = anyLibrary
	}
	n, err := d.valueOf(at, expression, mayCall)
	if isUnknown(err) && d.load(candidates) {
		n, err = d.valueOf(at, expression, mayCall)
	}
	if err != nil {
		return Variable{}, err
	}
	return d.register(n), nil
}

// isUnknown reports whether an expression has failed for a name, which is before any of it has been done.
func isUnknown(err error) bool {
	return mentions(err, "No symbol", "No struct type", "No type ", "Cannot find thread-local")
}

func mentions(err error, phrases ...string) bool {
	if err == nil {
		return false
	}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

func (d *Debugger) valueOf(at Place, expression string, mayCall bool) (*node, error) {
	n, err := d.evaluateWithoutEffects(at, expression)
	if !errors.Is(err, errEffects) || !mayCall {
		return n, err
	}
	// The result is kept in a variable of gdb's, so that to look at its parts does not call again.
	result := d.newResult()
	if err := d.evaluateInto(at, result, "("+expression+")"); err != nil {
		return nil, err
	}
	n = d.describe(at, expression, result)
	if err := d.write(n, full); err != nil {
		return nil, err
	}
	if !n.parts {
		n.Expression = ""
	}
	return n, nil
}

const resultPrefix = "$_result"

// newResult names a variable of gdb's that nothing else uses, although other ranks may share this gdb.
func (d *Debugger) newResult() string {
	d.values.last++
	return fmt.Sprintf("%s%d_%d", resultPrefix, d.options.Rank, d.values.last)
}

// pointerTo puts the address of a translated expression into a variable of gdb's, and returns that variable's name.
// It holds until the next call.
func (d *Debugger) pointerTo(at Place, path string) (string, error) {
	defer d.forbidCalls()()
	pointer := fmt.Sprintf("$_pointer%d", d.options.Rank)
	_, err := d.send("-data-evaluate-expression %s %s", at.options(), mi.Quote(pointer+" = &("+path+")"))
	return pointer, err
}

func hasNoAddress(err error) bool {
	return mentions(err, "not located in memory", "Address requested for", "isn't an lvalue", "optimized out")
}

// evaluateInto assigns a value, which may call functions, to a variable.
func (d *Debugger) evaluateInto(at Place, variable, value string) error {
	variable, err := d.translate(at, variable)
	if err != nil {
		return err
	}
	value, err = d.translate(at, value)
	if err != nil {
		return err
	}
	_, err = d.guardCall(func() (reply, error) {
		return d.send("-data-evaluate-expression %s %s", at.options(), mi.Quote(variable+" = "+value))
	})
	return err
}

// forbidCalls makes gdb refuse to call the program's functions, and returns what ends that.
func (d *Debugger) forbidCalls() (restore func()) {
	if d.show("may-call-functions") == "" {
		// Before version 9. A call begins with a write to the stack.
		return d.changeSetting("may-write-memory", "off")
	}
	return d.changeSetting("may-call-functions", "off")
}

func isRefusedCall(err error) bool {
	return mentions(err, "may-call-functions", "Writing to memory is not allowed")
}

// needsParts reports whether a value that could not be printed can be put together from its parts.
func needsParts(err error) bool {
	_, isStrings := errors.AsType[stringsError](err)
	return isStrings || mentions(err, "max-value-size")
}

// evaluateWithoutEffects evaluates an expression, unless it has effects.
func (d *Debugger) evaluateWithoutEffects(at Place, expression string) (*node, error) {
	if changesState(expression) {
		return nil, errEffects
	}
	defer d.forbidCalls()()
	n, err := d.sliceNode(at, expression)
	switch {
	case isRefusedCall(err):
		return nil, errors.New("a slice cannot call a function of the program")
	case err != nil:
		return nil, err
	case n != nil:
		d.compose(n, full)
		return n, nil
	}
	value, err := d.print(at, expression)
	switch {
	case isRefusedCall(err):
		return nil, errEffects
	case err != nil && !needsParts(err) && !mentions(err, "range bounds"):
		return nil, err
	}
	n = d.describe(at, expression, expression)
	switch {
	case n.shape != nil && n.shape.isAssumed(), !n.parts && needsParts(err) && n.Value == "()":
	case n.parts && (err != nil || n.isDerived()):
		d.compose(n, full)
	case err != nil:
		return nil, err
	default:
		n.show(value)
	}
	return n, nil
}

// guardCall sends a command that may call a function of the program, and leaves the process as it stood.
func (d *Debugger) guardCall(command func() (reply, error)) (r reply, err error) {
	if d.core {
		return command()
	}
	// gdb does not undo a call during which another thread stops.
	restore := d.changeSetting("scheduler-locking", "on")
	d.withoutBreakpoints(func() {
		// An interrupt that came too late for its purpose may be waiting, and ends the call before it begins.
		d.callInterrupted = false
		for again := true; again; {
			late := d.process.Load() != nil && d.process.Load().interruptPending()
			r, err = command()
			again = late && !d.callInterrupted && mentions(err, "signaled while", "SIGSTOP")
		}
	})
	stops := d.conn.async.extract(isExec)
	restore()
	d.handleSymbolRecords()
	for _, group := range d.conn.async.extract(is("thread-group-exited")) {
		d.handle(group)
		return r, errors.New("the process has ended during the call")
	}
	d.load(func(l *library) bool { return l.own })
	if err == nil {
		return r, nil
	}
	if mentions(err, "write extended state") {
		return r, errors.New(
			"the function may have run, but this gdb is too old to finish a call on a processor with AMX; " +
				"use a newer one")
	}
	if d.callInterrupted {
		return r, errors.New("the call was interrupted, and its frames are gone")
	}
	for _, stop := range stops {
		if signal := stop.Str("signal-name"); signal != "" {
			return r, fmt.Errorf("the call got %s, and its frames are gone", signal)
		}
	}
	return r, err
}

// Set assigns to a variable wherever it is: in the innermost frame that has it, the user's own
// frames first, or else among the globals. A process that runs goes on.
func (d *Debugger) Set(ctx context.Context, name, value string) error {
	return d.doInTurn(ctx, func() error {
		return d.whileStopped(func() error {
			switch {
			case d.core:
				return errCore
			case !d.alive:
				return errNoProcess
			}
			name := strings.TrimSpace(oneLine(name))
			at, now, err := d.findVariable(name)
			if isUnknown(err) && d.load(anyLibrary) {
				at, now, err = d.findVariable(name)
			}
			switch {
			case isUnknown(err):
				return fmt.Errorf(
					"%s is neither a global nor in a frame of any thread; check the name, and build with -g", name)
			case now == "<optimized out>" || mentions(err, "optimized out"):
				return fmt.Errorf("%s has been optimised out; declare it volatile, or build with -O0", name)
			case err == nil:
				err = d.assign(at, name, value)
			}
			if err != nil {
				return fmt.Errorf("cannot set %s: %w", name, err)
			}
			return nil
		})
	})
}

// findVariable returns a place in which a name has a meaning, and its value there.
func (d *Debugger) findVariable(name string) (at Place, value string, err error) {
	threads, err := d.listThreads()
	if err != nil {
		return at, "", err
	}
	var own, others []Place
	for _, t := range threads {
		stack, _ := d.unwind(t.ID, 0, page)
		for i, f := range stack.Frames {
			if f.File != "" && f.Own {
				own = append(own, Place{t.ID, i})
			} else if f.File != "" {
				others = append(others, Place{t.ID, i})
			}
		}
	}
	// The name may go on to a member or an element.
	root := strings.TrimLeft(name, "*( ")
	root = root[:len(root)-len(strings.TrimLeftFunc(root, isNameCharacter))]
	lacks := func(at Place) bool {
		locals, _ := d.localNames(at)
		return !slices.Contains(locals, root) && !slices.Contains(locals, strings.ToLower(root))
	}
	// A static variable, or one of a module, is seen only from some frames.
	places := slices.Concat(
		slices.DeleteFunc(slices.Clone(own), lacks),
		own,
		slices.DeleteFunc(others, lacks),
		[]Place{{Thread: d.thread}},
	)
	for _, at = range places {
		value, err = d.print(at, name)
		if !isUnknown(err) {
			break
		}
	}
	return at, value, err
}
