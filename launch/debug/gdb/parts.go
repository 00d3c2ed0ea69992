package gdb

import (
	"cmp"
	"fmt"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// maxPrinted is the furthest element that gdb is asked to count to. It makes an object for
// every one before it, and for all of an array that has no pretty printer.
const maxPrinted = 50 * page

func (d *Debugger) partsOf(parent *node, start, count int) ([]*node, error) {
	if parent.module {
		return d.moduleVariables(parent, start, count), nil
	}
	if s := parent.shape; s != nil {
		var elements []*node
		for i := start; i < min(start+count, parent.Indexed) && !closed(d.cancelled); i++ {
			name := s.subscript(i)
			elements = append(elements, d.describe(parent.at, name, s.element(name)))
		}
		return elements, nil
	}
	if parent.isDerived() && parent.Expression != "" {
		return d.componentNodes(parent, start, count)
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
	var nodes []*node
	for _, member := range window(members, start, count) {
		nodes = append(nodes, d.memberNode(parent, member))
	}
	return nodes, err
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
func (d *Debugger) members(parent *node, object string) ([]mi.Value, error) {
	children, err := d.children(parent.at, object, "")
	var members []mi.Value
	for _, child := range children {
		// public, private and protected are children without a type.
		if child.Has("type") && !strings.HasPrefix(child.Str("exp"), "<anonymous") {
			members = append(members, child)
			continue
		}
		inner, err := d.members(parent, child.Str("name"))
		if err != nil {
			return nil, err
		}
		members = append(members, inner...)
	}
	return members, err
}

func (d *Debugger) memberNode(parent *node, member mi.Value) *node {
	name := member.Str("exp")
	if parent.Expression == "" {
		return objectNode(parent.at, name, member)
	}
	// Not every path that gdb writes can it read, and that of a base class leads back to the whole.
	r, _ := d.send("-var-info-path-expression %s", mi.Quote(member.Str("name")))
	if path := r.Str("path_expr"); path != "" && name != member.Str("type") {
		if n := d.describe(parent.at, name, path); n.Type != "" {
			return n
		}
	}
	return objectNode(parent.at, name, member)
}
