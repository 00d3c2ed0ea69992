package gdb

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
)

// suspectCall is a call of a function that reports an error, and may or may not end the process for it.
// A stripped library tells neither that nor the message in any other way than by what it goes on to print.
type suspectCall struct {
	exception *Exception
	// returnsTo is on the thread's stack for as long as the call lasts.
	returnsTo uint64
	// printed is what the thread has written to standard error since.
	printed string
}

// watched returns the functions of the C library at which the call is looked at again.
func (call *suspectCall) watched() []string { return slices.Concat(printers, call.exception.Until) }

const (
	// maxSuspects is how many calls are followed for one exception. Each costs a program that handles the error a stop.
	maxSuspects = 200
	// maxSuspectText bounds the text in which a message is sought.
	maxSuspectText = 4 * maxMessage
)

var (
	// cLibrary has libpthread, which had a write of its own before glibc 2.34.
	cLibrary = []string{"libc.", "libc-", "libpthread"}
	// printers are the functions of the C library through which all output goes.
	printers = []string{"write", "writev"}
)

// beginCall notes that a thread has entered one of an exception's functions.
func (d *Debugger) beginCall(e *Exception, thread int) {
	c := &d.breakpoints.catching
	if c.calls == nil {
		c.calls, c.entered = map[int]*suspectCall{}, map[*Exception]int{}
	}
	frames := d.searchStack(thread)
	// Functions that are inlined at the entry share its address.
	if caller := slices.IndexFunc(frames, func(f Frame) bool { return f.Address != frames[0].Address }); caller >= 0 {
		c.calls[thread] = &suspectCall{exception: e, returnsTo: frames[caller].Address}
	}
	c.entered[e]++
	if c.entered[e] > maxSuspects {
		c.dropped = append(c.dropped, e)
		d.emitOutput(fmt.Sprintf("the program has handled %d errors in %s; so as not to slow it, "+
			"a fatal one there will no longer stop it", maxSuspects, e.Functions[0]))
	}
}

// followCalls takes in what a thread prints during a suspect call, and forgets the calls that
// have returned. It returns the exception and its message once a call has proved to be one, and else nil.
func (d *Debugger) followCalls(reached []string, thread int) (*Exception, string) {
	c := &d.breakpoints.catching
	maps.DeleteFunc(c.calls, func(thread int, call *suspectCall) bool {
		isCaller := func(f Frame) bool { return f.Address == call.returnsTo }
		hasReturned := overlap(call.watched(), reached) && !slices.ContainsFunc(d.searchStack(thread), isCaller)
		return hasReturned || !d.catches(call.exception.Filter)
	})
	call := c.calls[thread]
	if call == nil || !overlap(call.watched(), reached) || d.isInterposed(thread) {
		return nil, ""
	}
	e := call.exception
	if overlap(printers, reached) && len(call.printed) < maxSuspectText {
		call.printed += d.beingPrinted(thread, slices.Contains(reached, "writev"))
	}
	message, matches := e.extract(call.printed)
	if !matches || (len(e.Until) > 0 && !overlap(e.Until, reached)) {
		return nil, ""
	}
	delete(c.calls, thread)
	return e, message
}

// isInterposed reports whether a thread is in a function that only has the
// name of one of the C library, as a sanitizer's has. It will come to the real one.
func (d *Debugger) isInterposed(thread int) bool {
	isC := func(l *library) bool { return l != nil && l.named(cLibrary...) }
	frames := d.searchStack(thread)
	return len(frames) > 0 && slices.ContainsFunc(d.libraries.mapped, isC) && !isC(d.libraries.find("", frames[0].Address))
}

// beingPrinted returns the text of a call of write or writev that has just begun, if it is for standard error.
func (d *Debugger) beingPrinted(thread int, isVector bool) string {
	var descriptor int
	var address, count uint64
	arguments := d.ask(thread, `printf "%d %lu %lu", (int) $arg1, $arg2, (unsigned) $arg3`)
	if _, err := fmt.Sscan(arguments, &descriptor, &address, &count); err != nil || descriptor != 2 {
		return ""
	}
	if !isVector {
		return string(d.peek(thread, address, count))
	}
	const iovecSize = 16
	var text []byte
	for vector := range slices.Chunk(d.peek(thread, address, count*iovecSize), iovecSize) {
		if len(vector) == iovecSize {
			base, length := binary.NativeEndian.Uint64(vector), binary.NativeEndian.Uint64(vector[8:])
			text = append(text, d.peek(thread, base, length)...)
		}
	}
	return string(text)
}

// peek returns as much of some memory as can be read, up to maxSuspectText bytes.
func (d *Debugger) peek(thread int, address, count uint64) []byte {
	r, _ := d.send("-data-read-memory-bytes %s %#x %d", Place{Thread: thread}.options(), address, min(count, maxSuspectText))
	for _, block := range r.Get("memory").Parts {
		if block.Address("begin") == address {
			contents, _ := hex.DecodeString(block.Str("contents"))
			return contents
		}
	}
	return nil
}
