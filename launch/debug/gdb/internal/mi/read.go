package mi

import (
	"bufio"
	"io"
	"strings"
)

// ReadAll passes on each record of gdb's output, until that ends. A result that cannot be read becomes an error,
// so that its command fails and does not wait for ever.
func ReadAll(output io.Reader, handle func(Record)) {
	lines := bufio.NewReader(output)
	for {
		line, err := ReadLine(lines)
		if err != nil {
			return
		}
		// The prompt for the rest of a block has no line of its own.
		record, err := Parse(strings.TrimLeft(line, "> "))
		if err != nil && record.Kind == Result {
			record.Class = "error"
			record.Parts = []Value{{Name: "msg", Text: "cannot read gdb's answer: " + err.Error()}}
		} else if err != nil {
			continue
		}
		handle(record)
	}
}
