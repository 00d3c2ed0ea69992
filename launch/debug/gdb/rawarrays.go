package gdb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file finds the elements of those arrays of Fortran for which gdb gives wrong ones, or none:
//
//   - one with a negative stride, such as a pointer to a(n:1:-1);
//   - one of strings of assumed or deferred length, which has no type, or one on which gdb 13 crashes.

// rawArray says where an array's elements are. Its bounds are nil for an array that can be left to gdb.
type rawArray struct {
	bounds []bound
	// start is the address of the first element, and strides has the distance between neighbours for each bound.
	start   int64
	strides []int64
	// strings is whether the elements are strings, each of that length.
	strings bool
	length  int64
}

// stringsError is the answer for a whole array of strings, which no expression of gdb's stands for.
type stringsError struct{ rawArray }

func (stringsError) Error() string {
	return "this array of strings cannot be an operand; name an element"
}

// stringsNode returns the node of an array of strings.
func stringsNode(at Place, name, expression string, array rawArray) *node {
	dimensions := make([]string, len(array.bounds))
	for i, b := range array.bounds {
		dimensions[i] = strings.TrimPrefix(fmt.Sprintf("%d:%d", b.first, b.first+b.count-1), "1:")
		if b.count == assumed {
			dimensions[i] = fmt.Sprintf("%d:*", b.first)
		}
	}
	typeName := fmt.Sprintf("character*%d (%s)", array.length, strings.Join(dimensions, ","))
	n := &node{Variable: Variable{Name: readable(name), Value: "[]", Type: typeName, Expression: expression}, at: at}
	n.setLength(0)
	if n.Value == "" {
		n.Value = "()"
	}
	return n
}

// rawArrayOf takes the path of anything. It fails only for an array of strings.
func (t translator) rawArrayOf(path string) (array rawArray, err error) {
	known := t.values.fortran.arrays
	array, ok := known[framed{t.at, path}]
	if ok {
		return array, nil
	}
	typeName, _ := t.typeOf(path)
	switch bounds := declaredBounds(typeName); {
	case typeName == namelessType:
		array, err = t.describedStrings(path)
	case bounds == nil:
	case strings.HasPrefix(typeName, assumedStrings):
		array, err = t.adjacentStrings(path, bounds)
	default:
		array = t.reversed(path, bounds)
	}
	if err == nil {
		known[framed{t.at, path}] = array
	}
	return array, err
}

func (t translator) address(path string) (int64, error) {
	said, err := t.read("&(" + path + ")")
	return int64(firstAddress(said)), err
}

// reversed returns nothing unless a stride is negative. gdb divides such a stride in bits by 8 as if it had no
// sign, and counts from the lowest address.
func (t translator) reversed(path string, bounds []bound) rawArray {
	const lostSign = 1 << 61
	s := &shape{base: path, fortran: true, bounds: bounds}
	if s.count() < 2 {
		return rawArray{}
	}
	lowest, err := t.address(s.element(s.subscript(0)))
	if err != nil {
		return rawArray{}
	}
	array, neighbour := rawArray{start: lowest}, 1
	for _, b := range bounds {
		next := lowest
		if b.count > 1 {
			next, err = t.address(s.element(s.subscript(neighbour)))
		}
		if err != nil {
			return rawArray{}
		}
		stride := next - lowest
		if stride > lostSign/2 {
			stride -= lostSign
			array.start -= stride * int64(b.count-1)
			array.bounds = bounds
		}
		array.strides = append(array.strides, stride)
		neighbour *= b.count
	}
	return array
}

// adjacentStrings is for an argument such as character(len=*) :: names(n), whose length gdb 13 takes for 0.
func (t translator) adjacentStrings(path string, bounds []bound) (array rawArray, err error) {
	array = rawArray{bounds: bounds, strings: true}
	array.start, err = t.address(path)
	if err != nil {
		return array, err
	}
	said, err := t.read("_" + path)
	array.length, _ = strconv.ParseInt(said, 0, 64)
	stride := array.length
	for _, b := range bounds {
		array.strides = append(array.strides, stride)
		stride *= int64(b.count)
	}
	return array, err
}

// descriptor is the start of what gfortran keeps of an array, since version 8. A dimension follows for each of Rank.
type descriptor struct {
	Base, Offset, Length int64
	Version              int32
	Rank, Type           uint8
	Attribute            int16
	Span                 int64
}

type dimension struct{ Stride, Lower, Upper int64 }

// describedStrings reads the descriptor that lies at a path whose type has no name.
func (t translator) describedStrings(path string) (rawArray, error) {
	const characterType, mostDimensions = 6, 15
	address, err := t.address(path)
	if err != nil {
		return rawArray{}, err
	}
	var head descriptor
	if err := t.readInto(&head, address); err != nil {
		return rawArray{}, err
	}
	if head.Base == 0 {
		return rawArray{}, errUnassociated
	}
	if head.Version != 0 || head.Type != characterType || head.Rank < 1 || head.Rank > mostDimensions {
		return rawArray{}, errNoType
	}
	dimensions := make([]dimension, head.Rank)
	if err := t.readInto(dimensions, address+int64(binary.Size(head))); err != nil {
		return rawArray{}, err
	}
	// An argument of assumed length has the caller's descriptor, whose subscripts are not its own.
	lengthType, _ := t.typeOf("_" + path)
	isAssumed := numberOf(lengthType) != notNumber
	array := rawArray{start: head.Base, strings: true, length: head.Length}
	for _, d := range dimensions {
		b := bound{int(d.Lower), int(max(d.Upper-d.Lower+1, 0)), 1}
		if isAssumed {
			b.first = 1
		}
		array.bounds = append(array.bounds, b)
		array.strides = append(array.strides, d.Stride*max(head.Span, head.Length))
	}
	return array, nil
}

func (t translator) readInto(value any, address int64) error {
	memory := t.readPiece(uint64(address), uint64(binary.Size(value)))
	if memory == nil {
		return fmt.Errorf("Cannot access memory at address %#x", address) //nolint:staticcheck // These are gdb's words.
	}
	_, err := binary.Decode(memory, binary.NativeEndian, value)
	return err
}

// rawElement returns the path of an element of the array at a path.
func (t translator) rawElement(path string, array rawArray, text string) (string, error) {
	defer t.forbidCalls()()
	subscripts := splitSubscripts(text)
	if len(subscripts) != len(array.bounds) {
		return "", fmt.Errorf("this array takes %d subscripts", len(array.bounds))
	}
	if slices.ContainsFunc(subscripts, func(pieces []string) bool { return len(pieces) > 1 }) {
		return "", errors.New("a slice of this array cannot be an operand")
	}
	address := array.start
	for i, whole := range array.bounds {
		b, err := t.sliceBound(t.at, subscripts[i], whole)
		if err != nil {
			return "", err
		}
		address += int64(b.first-whole.first) * array.strides[i]
	}
	if array.strings && array.length == 0 {
		return "", errEmptyString
	}
	if array.strings {
		return stringAt(fmt.Sprint(address), fmt.Sprint(array.length)), nil
	}
	s := &shape{base: path, fortran: true, bounds: array.bounds}
	pointer, err := t.pointerTo(t.at, s.element(s.subscript(0)))
	if err != nil {
		return "", err
	}
	return t.byWayOfC(fmt.Sprintf("*(__typeof__(%s))%#x", pointer, address))
}
