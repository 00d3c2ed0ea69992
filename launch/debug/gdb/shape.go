package gdb

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// shape tells how to write the elements of an array or a slice. They are listed in the order of memory.
type shape struct {
	// An element is base, its subscripts, and then suffix, which picks a member of each.
	base, suffix string
	fortran      bool
	// bounds begins with the subscript that changes fastest.
	bounds []bound
}

// bound is the values that one subscript takes.
type bound struct{ first, count, step int }

// assumed is the count of a bound that is not known.
const assumed = -1

var (
	fortranBounds = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \(([-0-9:,*]+)\)$`) })
	printedLength = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[^"{]* (?:of length (\d+)|with (\d+) elements?)`)
	})
)

// declaredBounds reads a type of Fortran such as "real(kind=8) (0:3,*)". It returns nil unless that is an array
// which has memory.
func declaredBounds(typeName string) (bounds []bound) {
	match := fortranBounds().FindStringSubmatch(typeName)
	if match == nil {
		return nil
	}
	for dimension := range strings.SplitSeq(match[1], ",") {
		low, high, ok := strings.Cut(dimension, ":")
		if !ok {
			low, high = "1", low
		}
		first, _ := strconv.Atoi(low)
		last, err := strconv.Atoi(high)
		switch {
		case high == "*":
			bounds = append(bounds, bound{first, assumed, 1})
		case err != nil:
			return nil
		default:
			bounds = append(bounds, bound{first, max(last-first+1, 0), 1})
		}
	}
	return bounds
}

// arrayShape returns the shape of an array for which gdb counts length children.
func arrayShape(typeName string, length int, expression string) *shape {
	if bounds := declaredBounds(typeName); bounds != nil {
		return &shape{base: expression, fortran: true, bounds: bounds}
	}
	if length == 0 {
		return nil
	}
	return &shape{base: operand(expression), bounds: []bound{{0, length, 1}}}
}

// printedShape finds the length in what a pretty printer says. A vector is read without its
// printer, which can reach an element only by way of all before it.
func printedShape(value, expression string) (int, *shape) {
	match := printedLength().FindStringSubmatch(value)
	if match == nil {
		return 0, nil
	}
	length, _ := strconv.Atoi(match[1] + match[2])
	if expression != "" && strings.HasPrefix(value, "std::vector of length") {
		s := &shape{base: operand(expression) + vectorElements, bounds: []bound{{0, length, 1}}}
		return s.indexed(), s
	}
	return min(length, maxPrinted), nil
}

// vectorElements leads from a std::vector to its elements.
const vectorElements = "._M_impl._M_start"

func (s *shape) isAssumed() bool {
	return slices.ContainsFunc(s.bounds, func(b bound) bool { return b.count == assumed })
}

// count is the number of elements. The bounds of an array that has not been set up can be anything.
func (s *shape) count() int {
	count := 1.0
	for _, b := range s.bounds {
		count *= float64(max(b.count, 0))
	}
	return int(min(count, 1<<53))
}

// indexed is count, as far as editors can count.
func (s *shape) indexed() int { return min(s.count(), math.MaxInt32) }

func (s *shape) subscript(index int) string {
	subscripts := make([]string, len(s.bounds))
	for i, b := range s.bounds {
		subscripts[i] = strconv.Itoa(b.first + index%b.count*b.step)
		index /= b.count
	}
	switch {
	case len(subscripts) == 0:
		return ""
	case s.fortran:
		return "(" + strings.Join(subscripts, ",") + ")"
	}
	slices.Reverse(subscripts)
	return "[" + strings.Join(subscripts, "][") + "]"
}

func (s *shape) element(subscript string) string { return s.base + subscript + s.suffix }

func isSubscript(name string) bool { return name != "" && strings.Trim(name, "[]()-,0123456789") == "" }
