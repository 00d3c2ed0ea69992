package gdb

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"slipway/launch/debug/gdb/internal/mi"
)

// maxPrinted is the furthest element that gdb is asked to count to. It makes an object for
// every one before it, and for all of an array that has no pretty printer.
const maxPrinted = 50 * page

// shape tells how to write the elements of an array.
type shape struct {
	base string
	// bounds is set for Fortran, whose elements are listed in the order of memory with all their subscripts.
	bounds []bound
}

type bound struct{ first, count int }

var (
	fortranBounds = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \(([-0-9:,]+)\)$`) })
	printedLength = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[^"{]* (?:of length (\d+)|with (\d+) elements?)`)
	})
)

func arrayShape(typeName string, length int, expression string) (int, *shape) {
	if expression == "" {
		return length, nil
	}
	match := fortranBounds().FindStringSubmatch(typeName)
	if match == nil {
		return length, &shape{base: operand(expression)}
	}
	s := &shape{base: expression}
	length = 1
	for dimension := range strings.SplitSeq(match[1], ",") {
		low, high, ok := strings.Cut(dimension, ":")
		if !ok {
			low, high = "1", low
		}
		first, _ := strconv.Atoi(low)
		last, err := strconv.Atoi(high)
		if err != nil || last < first {
			return 0, nil
		}
		s.bounds = append(s.bounds, bound{first, last - first + 1})
		length = min(length*min(last-first+1, math.MaxInt32), math.MaxInt32)
	}
	return length, s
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
		return min(length, math.MaxInt32), &shape{base: operand(expression) + "._M_impl._M_start"}
	}
	return min(length, maxPrinted), nil
}

func (s *shape) subscript(index int) string {
	if s.bounds == nil {
		return fmt.Sprintf("[%d]", index)
	}
	subscripts := make([]string, len(s.bounds))
	for i, b := range s.bounds {
		subscripts[i] = strconv.Itoa(b.first + index%b.count)
		index /= b.count
	}
	return "(" + strings.Join(subscripts, ",") + ")"
}

func isSubscript(name string) bool { return name != "" && strings.Trim(name, "[]()-,0123456789") == "" }

func (d *Debugger) partsOf(parent *node, start, count int) ([]*node, error) {
	if s := parent.shape; s != nil {
		var elements []*node
		for i := start; i < min(start+count, parent.Indexed) && !closed(d.cancelled); i++ {
			name := s.subscript(i)
			elements = append(elements, d.describe(parent.at, name, s.base+name))
		}
		return elements, nil
	}
	if parent.printer && start >= maxPrinted || parent.Indexed > maxPrinted {
		return nil, fmt.Errorf(
			"gdb cannot list more than %d elements of this value; evaluate the one that you want", maxPrinted)
	}
	object := parent.object
	if parent.Expression != "" {
		created, err := d.createObject(parent.at, parent.Expression)
		if err != nil {
			return nil, err
		}
		object = created.Str("name")
		d.values.objects = append(d.values.objects, object)
	}
	if parent.printer || parent.Indexed > 0 {
		return d.elements(parent, object, start, count)
	}
	members, err := d.members(parent, object)
	return window(members, start, count), err
}

func window[T any](all []T, start, count int) []T {
	return all[min(start, len(all)):min(start+count, len(all))]
}

func (d *Debugger) children(at Place, object, span string) ([]mi.Value, error) {
	r, err := d.send("-var-list-children %s --all-values %s%s", at.options(), mi.Quote(object), span)
	return r.Get("children").Parts, err
}

// elements lists the parts that have no expressions.
func (d *Debugger) elements(parent *node, object string, start, count int) ([]*node, error) {
	stride := 1
	if parent.pairs {
		stride = 2
	}
	children, err := d.children(parent.at, object, fmt.Sprintf(" %d %d", start*stride, (start+count)*stride))
	var nodes []*node
	for i := stride - 1; i < len(children); i += stride {
		name := children[i].Str("exp")
		if parent.pairs {
			name = "[" + printed(children[i-1].Str("value")) + "]"
			if strings.Contains(name, "{...}") {
				name = fmt.Sprintf("[%d].first", start+i/2)
				nodes = append(nodes, objectNode(parent.at, name, children[i-1]))
				name = fmt.Sprintf("[%d].second", start+i/2)
			}
		} else if !parent.printer {
			name = "[" + name + "]"
		}
		nodes = append(nodes, objectNode(parent.at, name, children[i]))
	}
	return nodes, err
}

func objectNode(at Place, name string, object mi.Value) *node {
	n := newNode(at, name, "", object)
	n.object = object.Str("name")
	n.Value = cmp.Or(n.Value, "<cannot be read>")
	return n
}

// members lists the parts of a structure, or what a pointer points to.
func (d *Debugger) members(parent *node, object string) ([]*node, error) {
	children, err := d.children(parent.at, object, "")
	var nodes []*node
	for _, child := range children {
		name := child.Str("exp")
		// public, private and protected are children without a type.
		if !child.Has("type") || strings.HasPrefix(name, "<anonymous") {
			inner, err := d.members(parent, child.Str("name"))
			if err != nil {
				return nil, err
			}
			nodes = append(nodes, inner...)
		} else if expression := d.memberExpression(parent, child); expression != "" {
			n := d.describe(parent.at, name, expression)
			if n.Type == "" || name == child.Str("type") {
				// Not every path that gdb writes can it read, and that of a base class leads back to the whole.
				n = objectNode(parent.at, name, child)
			}
			nodes = append(nodes, n)
		} else {
			nodes = append(nodes, objectNode(parent.at, name, child))
		}
	}
	return nodes, err
}

func (d *Debugger) memberExpression(parent *node, child mi.Value) string {
	if parent.Expression == "" {
		return ""
	}
	// gdb writes the paths of Fortran as if they were C.
	if strings.HasPrefix(parent.Type, "Type ") || strings.HasPrefix(parent.Type, "PTR TO -> ( Type ") {
		return parent.Expression + "%" + child.Str("exp")
	}
	r, _ := d.send("-var-info-path-expression %s", mi.Quote(child.Str("name")))
	return r.Str("path_expr")
}
