package gdb

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// slice is an expression such as u[0:1000], cells[0:n:2].mass or u(1:1000,:), in its pieces. gdb has no such thing for
// C. In Fortran it renumbers the elements, and takes neither a component of each nor a part of an assumed-size array.
type slice struct {
	array, suffix string
	// subscripts has one or more pieces for each dimension: those between its colons.
	subscripts [][]string
}

var (
	sliceSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\])]((?:[.%]\w+)*)$`) })
	// scoped matches the colons of a name such as mesh::cells.
	scoped = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^::[\pL_]`) })
)

// parseSlice reads an expression whose last subscripts, which begin with open, have a range.
func parseSlice(expression string, open byte) (s slice, ok bool) {
	match := sliceSuffix().FindStringSubmatch(expression)
	if match == nil {
		return s, false
	}
	s.suffix = match[1]
	text := strings.TrimSuffix(expression, s.suffix)
	for i := 0; i < len(text); i++ {
		end := closingBracket(text[i:])
		switch {
		case i+end == len(text)-1 && text[i] == open && i > 0:
			s.array, s.subscripts = text[:i], splitSubscripts(text[i+1:i+end])
			return s, slices.ContainsFunc(s.subscripts, func(pieces []string) bool { return len(pieces) > 1 })
		case end > 0:
			i += end
		case strings.HasPrefix(text[i:], "->"):
			i++
		case !isNameCharacter(rune(text[i])) && !strings.Contains(".%:", text[i:i+1]):
			return s, false
		}
	}
	return s, false
}

func splitSubscripts(text string) (subscripts [][]string) {
	var pieces []string
	start := 0
	for i := 0; i < len(text); i++ {
		switch end := closingBracket(text[i:]); {
		case end > 0:
			i += end
		case text[i] == '?':
			return nil
		case i > start && scoped().MatchString(text[i:]) && !isInteger(text[start:i]):
			i++
		case text[i] == ':':
			pieces, start = append(pieces, strings.TrimSpace(text[start:i])), i+1
		case text[i] == ',':
			subscripts = append(subscripts, append(pieces, strings.TrimSpace(text[start:i])))
			pieces, start = nil, i+1
		}
	}
	return append(subscripts, append(pieces, strings.TrimSpace(text[start:])))
}

func isInteger(text string) bool {
	_, err := strconv.Atoi(strings.TrimSpace(text))
	return err == nil
}

// sliceNode returns the node of an expression that is a slice, and nil for any other. Calls must be forbidden.
func (d *Debugger) sliceNode(at Place, expression string) (*node, error) {
	fortran, open := d.isFortran(at), byte('[')
	if fortran {
		open = '('
	}
	written, ok := parseSlice(expression, open)
	if !ok {
		return nil, nil
	}
	array, err := d.arrayNode(at, written.array)
	switch {
	case err != nil:
		return nil, err
	case fortran && array.shape == nil:
		// gdb reads a substring, and explains an array that is not allocated.
		return nil, nil
	}
	whole := array.shape
	if whole == nil {
		// It is a pointer, or an array at the end of a structure.
		whole = &shape{base: operand(written.array), bounds: []bound{{0, assumed, 1}}}
	}
	if len(written.subscripts) != len(whole.bounds) {
		return nil, fmt.Errorf("%s takes %d subscripts", written.array, len(whole.bounds))
	}
	s := &shape{base: whole.base, suffix: written.suffix, fortran: fortran}
	for i, pieces := range written.subscripts {
		b, err := d.sliceBound(at, pieces, whole.bounds[i])
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", expression, err)
		}
		s.bounds = append(s.bounds, b)
	}
	n := &node{Variable: Variable{Name: expression, Expression: expression, Indexed: s.indexed()}, at: at, shape: s}
	n.parts = n.Indexed > 0
	if n.parts {
		first := s.element(s.subscript(0))
		if _, err := d.print(at, first); err != nil && !needsParts(err) {
			return nil, err
		}
		n.Type = fmt.Sprintf("%d of %s", s.count(), d.describe(at, first, first).Type)
	}
	return n, nil
}

// arrayNode describes what is to be read as an array. Calls must be forbidden.
func (d *Debugger) arrayNode(at Place, expression string) (*node, error) {
	value, err := d.print(at, expression)
	if err != nil && !needsParts(err) {
		return nil, err
	}
	if strings.HasPrefix(value, "{_M_elems = ") || err != nil && !d.isFortran(at) {
		// This is how a std::array keeps its elements.
		if n := d.describe(at, expression, operand(expression)+"._M_elems"); n.shape != nil {
			return n, nil
		}
	}
	n := d.describe(at, expression, expression)
	if err == nil {
		n.show(value)
	}
	return n, nil
}

// sliceBound evaluates one subscript of a slice. A range includes its end in Fortran, and otherwise does not.
func (d *Debugger) sliceBound(at Place, pieces []string, whole bound) (bound, error) {
	if len(pieces) > 3 {
		return bound{}, errors.New("a range is FIRST:END or FIRST:END:STEP")
	}
	if len(pieces) > 1 && pieces[1] == "" && whole.count == assumed {
		return bound{}, errors.New("the length is not known, so the range needs an end")
	}
	past := 0
	if d.isFortran(at) {
		past = 1
	}
	numbers := []int{whole.first, whole.first + whole.count - past, 1}
	for i, piece := range pieces {
		if piece == "" && len(pieces) > 1 {
			continue
		}
		number, err := d.integer(at, cmp.Or(piece, "()"))
		if err != nil {
			return bound{}, err
		}
		numbers[i] = number
	}
	b := bound{first: numbers[0], count: 1, step: numbers[2]}
	if b.step < 1 {
		return bound{}, errors.New("the step must be 1 or more")
	}
	if len(pieces) > 1 {
		b.count = max(numbers[1]+past-b.first+b.step-1, 0) / b.step
	}
	last, wholeLast := b.first+(b.count-1)*b.step, whole.first+whole.count-1
	if b.count > 0 && whole.count != assumed && (b.first < whole.first || last > wholeLast) {
		return bound{}, fmt.Errorf("the subscripts go from %d to %d", whole.first, wholeLast)
	}
	return b, nil
}

// integer evaluates an expression as a whole number, whatever the radix is.
func (d *Debugger) integer(at Place, expression string) (int, error) {
	path, err := d.translate(at, expression)
	if err != nil {
		return 0, err
	}
	said, err := d.outputIn(at, "output/d ("+path+") + 0")
	if err != nil {
		return 0, err
	}
	number, err := strconv.Atoi(said)
	if err != nil {
		return 0, fmt.Errorf("%s is not a whole number", expression)
	}
	return number, nil
}
