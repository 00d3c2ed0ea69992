package gdb

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// number is a kind of type.
type number int

const (
	notNumber number = iota
	signedNumber
	unsignedNumber
	realNumber
	complexNumber
)

// numberType matches the types of numbers in C, C++ and Fortran, without their typedefs.
var numberType = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:const|volatile|signed|unsigned|char|short|int|long|float|double|precision|` +
		`_?complex|_float(?:32|64)|(?:integer|real|complex)(?:\*\d+|\((?:kind=)?\d+\))?) ?)+&?$`)
})

func numberOf(typeName string) number {
	typeName = strings.ToLower(typeName)
	has := func(word string) bool { return strings.Contains(typeName, word) }
	switch heading, _, _ := strings.Cut(typeName, " {"); {
	case strings.HasSuffix(typeName, "}") && strings.Contains(heading, " std::complex<"):
		return complexNumber
	case !numberType().MatchString(typeName):
		return notNumber
	case has("complex"):
		return complexNumber
	case has("float") || has("double") || has("real"):
		return realNumber
	case has("unsigned"):
		return unsignedNumber
	}
	return signedNumber
}

// layout says where the elements of a shape are in memory, and how to read them.
type layout struct {
	kind        number
	start, size int64
	// strides has the distance between neighbours for each bound.
	strides []int64
	decode  func([]byte) float64
}

// layoutOf asks gdb for the addresses of a few elements, from which those of all follow. Calls must be forbidden.
func (d *Debugger) layoutOf(at Place, s *shape) (l layout, err error) {
	first := s.element(s.subscript(0))
	l, err = d.elementLayout(at, first)
	if err != nil {
		return l, err
	}
	addressOf := func(index int) (int64, error) {
		address, err := d.integer(at, "&("+s.element(s.subscript(index))+")")
		return int64(address), err
	}
	l.start, err = addressOf(0)
	if err != nil {
		return l, err
	}
	neighbour, end := 1, l.start
	for _, b := range s.bounds {
		next := l.start
		if b.count > 1 {
			next, err = addressOf(neighbour)
		}
		if err != nil {
			return l, err
		}
		l.strides = append(l.strides, next-l.start)
		neighbour *= b.count
		end += (next - l.start) * int64(b.count-1)
	}
	last, err := addressOf(s.count() - 1)
	if err == nil && last != end {
		err = fmt.Errorf("%s and the elements after it are not evenly spaced in memory", first)
	}
	return l, err
}

// elementLayout returns the kind and size of one element, and how to read it.
func (d *Debugger) elementLayout(at Place, element string) (l layout, err error) {
	path, err := d.translate(at, element)
	if err != nil {
		return l, err
	}
	// ptype and sizeof evaluate nothing, and so fail on the way through an allocatable array.
	pointer, err := d.pointerTo(at, path)
	if hasNoAddress(err) {
		return l, fmt.Errorf("%s is not in memory; print it instead", element)
	}
	if err != nil {
		return l, err
	}
	// Fortran has no typedefs to see through, and gdb 13 crashes on the components of some derived types.
	command := "ptype"
	if d.isFortran(at) {
		command = "whatis"
	}
	said, err := d.outputIn(at, command+" *"+pointer)
	if err != nil {
		return l, err
	}
	typeName := strings.TrimPrefix(said, "type = ")
	l.kind = numberOf(typeName)
	element = strings.ReplaceAll(element, vectorElements, "")
	if strings.HasSuffix(typeName, "*") {
		return l, fmt.Errorf("%s is a pointer; give a range, as in %s[0:100]", element, operand(element))
	}
	if l.kind == notNumber {
		return l, fmt.Errorf("%s is not a number; a slice can name a member, as in p[0:100].x or p(:)%%x", element)
	}
	said, _ = d.outputIn(at, "output/d sizeof(*"+pointer+")")
	size, err := strconv.Atoi(said)
	if err != nil {
		return l, fmt.Errorf("gdb gives no size for %s", element)
	}
	l.size, l.decode = int64(size), decoder(l.kind, size)
	if l.decode == nil {
		return l, fmt.Errorf("%s has more than double precision, which cannot be summed up", element)
	}
	return l, nil
}

// decoder returns the function that reads a number of this machine, or nil.
func decoder(kind number, size int) func([]byte) float64 {
	switch {
	case kind == complexNumber:
		part := decoder(realNumber, size/2)
		if part == nil {
			return nil
		}
		return func(b []byte) float64 {
			re, im := part(b), part(b[size/2:])
			if math.IsNaN(re) || math.IsNaN(im) {
				return math.NaN()
			}
			return math.Hypot(re, im)
		}
	case kind == realNumber && size == 4:
		return func(b []byte) float64 { return float64(math.Float32frombits(binary.NativeEndian.Uint32(b))) }
	case kind == realNumber && size == 8:
		return func(b []byte) float64 { return math.Float64frombits(binary.NativeEndian.Uint64(b)) }
	case kind == realNumber || size > 8:
		return nil
	case kind == unsignedNumber:
		return func(b []byte) float64 { return float64(bitsOf(b[:size])) }
	}
	unused := 64 - 8*size
	return func(b []byte) float64 { return float64(int64(bitsOf(b[:size])) << unused >> unused) }
}

func bitsOf(integer []byte) uint64 {
	switch len(integer) {
	case 1:
		return uint64(integer[0])
	case 2:
		return uint64(binary.NativeEndian.Uint16(integer))
	case 4:
		return uint64(binary.NativeEndian.Uint32(integer))
	}
	return binary.NativeEndian.Uint64(integer)
}

// addresses yields the index and the address of each element. No bound may be empty.
func (l layout) addresses(bounds []bound) iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		positions := make([]int, len(bounds))
		for index, address := 0, l.start; yield(index, address); index++ {
			i := 0
			for ; i < len(bounds) && positions[i] == bounds[i].count-1; i++ {
				address -= int64(positions[i]) * l.strides[i]
				positions[i] = 0
			}
			if i == len(bounds) {
				return
			}
			positions[i]++
			address += l.strides[i]
		}
	}
}
