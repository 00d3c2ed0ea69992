package gdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
)

// Statistics sums up an array of numbers. Min, Max and Mean are those of its finite elements.
type Statistics struct {
	Count    int     `json:"count"`
	NaNs     int     `json:"nans,omitempty"`
	Infinite int     `json:"infinite,omitempty"`
	Min      float64 `json:"min"`
	Max      float64 `json:"max"`
	Mean     float64 `json:"mean"`
	// These are the subscripts of the first such elements in the order of memory, such as [7] or (2,3).
	MinAt string `json:"minAt,omitempty"`
	MaxAt string `json:"maxAt,omitempty"`
	NaNAt string `json:"nanAt,omitempty"`
	// Magnitudes is set for complex numbers, which count by their magnitudes.
	Magnitudes bool `json:"magnitudes,omitempty"`
}

// Finite is the number of elements that Min, Max and Mean are of.
func (s Statistics) Finite() int { return s.Count - s.NaNs - s.Infinite }

// Statistics sums up an array, a vector, a slice or a single number. It calls no function of the program.
func (d *Debugger) Statistics(ctx context.Context, at Place, expression string) (Statistics, error) {
	return inspect(ctx, d, func() (Statistics, error) {
		expression := strings.TrimSpace(oneLine(expression))
		if expression == "" || changesState(expression) {
			return Statistics{}, errors.New("name an array, or a slice such as u[0:1000] or u(1:1000,:)")
		}
		at, _, err := d.resolvePlace(at)
		if err != nil {
			return Statistics{}, err
		}
		defer d.forbidCalls()()
		s, err := d.numbersShape(at, expression)
		if isUnknown(err) && d.load(notSystem) {
			s, err = d.numbersShape(at, expression)
		}
		if isRefusedCall(err) {
			return Statistics{}, errors.New("this would call a function of the program; name the array itself")
		}
		if err != nil || s.count() == 0 {
			return Statistics{}, err
		}
		return d.sumUp(at, s)
	})
}

// numbersShape returns the shape of an expression down to its innermost elements. That of a scalar has no bounds.
func (d *Debugger) numbersShape(at Place, expression string) (*shape, error) {
	n, err := d.sliceNode(at, expression)
	if n == nil && err == nil {
		n, err = d.arrayNode(at, expression)
	}
	switch {
	case err != nil:
		return nil, err
	case n.Value == "<not allocated>" || n.Value == "<not associated>":
		return nil, errUnassociated
	case strings.HasPrefix(n.Value, "std::vector of length 0"):
		return &shape{bounds: []bound{{0, 0, 1}}}, nil
	case n.shape == nil:
		return &shape{base: expression}, nil
	case n.shape.isAssumed():
		return nil, fmt.Errorf("the size of %s is not known; give a range, as in %[1]s(1:100)", expression)
	}
	s := *n.shape
	// An array of C may be one of arrays.
	for !s.fortran && s.suffix == "" && s.count() > 0 {
		first := s.element(s.subscript(0))
		inner := d.describe(at, first, first)
		if inner.shape == nil || inner.printer {
			break
		}
		s.bounds = slices.Concat(inner.shape.bounds, s.bounds)
	}
	return &s, nil
}

func (d *Debugger) sumUp(at Place, s *shape) (Statistics, error) {
	l, err := d.layoutOf(at, s)
	if err != nil {
		return Statistics{}, err
	}
	memory := io.ReaderAt(coreMemory{d})
	if !d.core {
		// gdb would write every byte as two digits, and keep other ranks waiting.
		file, err := os.Open(procPath(d.process.Load().pid, "mem"))
		if err != nil {
			return Statistics{}, fmt.Errorf("cannot read the process's memory: %w", err)
		}
		defer file.Close()
		memory = file
	}
	sum := summation{count: s.count(), min: math.Inf(1), max: math.Inf(-1)}
	var piece []byte
	var pieceStart int64
	for i, address := range l.addresses(s.bounds) {
		if address < pieceStart || address+l.size > pieceStart+int64(len(piece)) {
			if closed(d.cancelled) {
				return Statistics{}, context.Canceled
			}
			// Memory is readable or not in whole pages.
			length := int(max(smallestPage-address&(smallestPage-1), l.size))
			piece, pieceStart = slices.Grow(piece[:0], length)[:length], address
			if _, err := memory.ReadAt(piece, address); err != nil {
				return Statistics{}, fmt.Errorf("the element %s is at %#x, where the process has no memory",
					s.subscript(i), uint64(address))
			}
		}
		sum.add(i, l.decode(piece[address-pieceStart:]))
	}
	result := sum.result(s)
	result.Magnitudes = l.kind == complexNumber
	return result, nil
}

// coreMemory reads from a core file.
type coreMemory struct{ *Debugger }

func (m coreMemory) ReadAt(into []byte, address int64) (int, error) {
	if copy(into, m.readPiece(uint64(address), uint64(len(into)))) < len(into) {
		return 0, io.ErrUnexpectedEOF
	}
	return len(into), nil
}

// summation takes elements one by one.
type summation struct {
	count, nans, infinite int
	min, max              float64
	// share is the sum of the finite elements, each divided by count so that it cannot overflow.
	share               float64
	minAt, maxAt, nanAt int
}

func (s *summation) add(index int, x float64) {
	switch {
	case math.IsNaN(x):
		if s.nans == 0 {
			s.nanAt = index
		}
		s.nans++
	case math.IsInf(x, 0):
		s.infinite++
	default:
		s.share += x / float64(s.count)
		if x < s.min {
			s.min, s.minAt = x, index
		}
		if x > s.max {
			s.max, s.maxAt = x, index
		}
	}
}

func (s *summation) result(of *shape) Statistics {
	result := Statistics{Count: s.count, NaNs: s.nans, Infinite: s.infinite}
	if s.nans > 0 {
		result.NaNAt = of.subscript(s.nanAt)
	}
	if finite := result.Finite(); finite > 0 {
		result.Min, result.MinAt = s.min, of.subscript(s.minAt)
		result.Max, result.MaxAt = s.max, of.subscript(s.maxAt)
		result.Mean = min(max(s.share*(float64(s.count)/float64(finite)), s.min), s.max)
	}
	return result
}
