// Package mi reads the output of GDB/MI, and quotes its input.
//
// It takes what real gdbs write, which is more than the manual's grammar allows: in MI 2
// the locations of a breakpoint follow it as tuples without a name, and a tuple may hold
// bare strings.
package mi

import (
	"fmt"
	"strconv"
	"strings"
)

// Kind is the character that starts a record.
type Kind byte

// The kinds of record. The last three are streams, which have only Text.
const (
	Result  Kind = '^'
	Exec    Kind = '*'
	Status  Kind = '+'
	Notify  Kind = '='
	Console Kind = '~'
	Target  Kind = '@'
	Log     Kind = '&'
)

// Record is one line of gdb's output.
type Record struct {
	// Token is the number of the command that it answers, or 0.
	Token int
	Kind  Kind
	// Class is such as done, error or stopped.
	Class string
	Value
}

// Value is a string, which has Text, or a tuple or list, which has Parts.
type Value struct {
	Name  string
	Text  string
	Parts []Value
}

// Get returns the first part of that name, or an empty value.
func (v Value) Get(name string) Value {
	for _, part := range v.Parts {
		if part.Name == name {
			return part
		}
	}
	return Value{}
}

// Has reports whether there is a part of that name.
func (v Value) Has(name string) bool { return v.Get(name).Name != "" }

// Str returns the text of a part.
func (v Value) Str(name string) string { return v.Get(name).Text }

// Int returns a part that is a decimal number, or 0.
func (v Value) Int(name string) int {
	n, _ := strconv.Atoi(v.Str(name))
	return n
}

// Address returns a part that is a number such as 0x401000, or 0.
func (v Value) Address(name string) uint64 {
	n, _ := strconv.ParseUint(v.Str(name), 0, 64)
	return n
}

// Quote makes one argument of any text. It never holds a line break.
func Quote(text string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\':
			b.WriteByte('\\')
			b.WriteByte(c)
		case c == 0:
			// gdb refuses the whole command for a NUL, even an escaped one.
			b.WriteByte(' ')
		case c < ' ' || c == 0x7f:
			fmt.Fprintf(&b, `\%03o`, c)
		default:
			b.WriteByte(c)
		}
	}
	b.WriteByte('"')
	return b.String()
}
