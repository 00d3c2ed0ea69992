package gdb

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strings"
)

const (
	// maxMemory is the most bytes that are read at once.
	maxMemory = 4 << 20
	// smallestPage divides every size of page, so that memory is readable or not in such pieces.
	smallestPage = 4096
)

// Memory is the readable start of a stretch of memory, and the number of bytes after that which cannot be read.
type Memory struct {
	Data       []byte `json:"data,omitempty"`
	Unreadable int    `json:"unreadable,omitempty"`
}

// ReadMemory reads up to count bytes.
func (d *Debugger) ReadMemory(ctx context.Context, address uint64, count int) (Memory, error) {
	return inspect(ctx, d, func() (m Memory, err error) {
		if count < 0 || count > maxMemory {
			return m, fmt.Errorf("from 0 to %d bytes can be read at a time", maxMemory)
		}
		end := address + min(uint64(count), math.MaxUint64-address)
		// Where a stretch is readable in part, gdb 13 gives a byte too many.
		for address < end && ctx.Err() == nil {
			size := min(smallestPage-address%smallestPage, end-address)
			piece := d.readPiece(address, size)
			switch {
			case piece == nil:
				m.Unreadable += int(size)
			case m.Unreadable > 0:
				return m, nil
			default:
				m.Data = append(m.Data, piece...)
			}
			address += size
		}
		return m, nil
	})
}

// readPiece returns nil unless it can read all of the bytes.
func (d *Debugger) readPiece(address, size uint64) []byte {
	r, _ := d.send("-data-read-memory-bytes %#x %d", address, size)
	for _, block := range r.Get("memory").Parts {
		data, err := hex.DecodeString(block.Str("contents"))
		if err == nil && uint64(len(data)) == size {
			return data
		}
	}
	return nil
}

// addressOf returns where a pointer points to, or where a structure or an array is. It is 0 for any other value.
func (d *Debugger) addressOf(n *node) uint64 {
	switch {
	case !d.format.Addresses:
	case strings.HasSuffix(strings.TrimSuffix(n.Type, " const"), "*"), strings.HasPrefix(n.Type, "PTR TO "):
		return firstAddress(n.Value)
	case n.parts && n.Expression != "" && !changesState(n.Expression):
		whole := n.Expression
		if n.shape != nil {
			// The elements of a vector are elsewhere than the vector.
			whole = n.shape.element(n.shape.subscript(0))
		}
		defer d.forbidCalls()()
		pointer, _ := d.print(n.at, "&("+whole+")")
		return firstAddress(pointer)
	}
	return 0
}

// firstAddress returns the first hexadecimal number of a text, or 0.
func firstAddress(text string) (address uint64) {
	_, digits, _ := strings.Cut(text, "0x")
	_, _ = fmt.Sscanf(digits, "%x", &address)
	return address
}

// named returns the value that an expression names, which is to be changed.
func (d *Debugger) named(at Place, expression string) (*node, error) {
	at, _, err := d.resolvePlace(at)
	if err != nil {
		return nil, err
	}
	expression = strings.TrimSpace(oneLine(expression))
	if expression == "" {
		return nil, errors.New("the expression is empty")
	}
	n, err := d.valueOf(at, expression, false)
	if errors.Is(err, errEffects) {
		return nil, fmt.Errorf("%s calls a function or assigns; name a variable, an element or a member", expression)
	}
	return n, err
}
