package gdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// node is a value in a frame. It is found again by its expression, so that it is never stale.
// What lies within a pretty printer has none, and is kept as one of gdb's variable objects.
type node struct {
	Variable
	at     Place
	object string
	// shape is set for an array whose elements have expressions.
	shape *shape
	// printer is whether a pretty printer makes its parts, and pairs whether those are keys and values.
	printer, pairs, parts bool
}

// values holds what has been handed out since the process stopped.
type values struct {
	nodes map[int]*node
	// last numbers handles and results. No number is used twice, so an old handle finds nothing.
	last    int
	objects []string
	globals globalNames
}

func (d *Debugger) dropValues() {
	for _, object := range d.values.objects {
		d.try("-var-delete %s", mi.Quote(object))
	}
	d.values.nodes, d.values.objects = nil, nil
}

// Variables lists what a container holds. Elements are given count at a time, or 1000 for a count of 0.
func (d *Debugger) Variables(ctx context.Context, in Container, start, count int) ([]Variable, error) {
	return inspect(ctx, d, func() ([]Variable, error) {
		if start < 0 || count < 0 {
			return nil, errors.New("elements are counted from 0")
		}
		nodes, err := d.contents(in, min(start, 1<<40), min(cmp.Or(count, page), 10*page))
		if err != nil {
			return nil, err
		}
		d.summarize(nodes)
		variables := make([]Variable, len(nodes))
		for i, n := range nodes {
			variables[i] = d.register(n)
		}
		return variables, nil
	})
}

func (d *Debugger) contents(in Container, start, count int) ([]*node, error) {
	if in.Handle == 0 {
		return d.scope(in, start, count)
	}
	parent := d.values.nodes[in.Handle]
	if parent == nil {
		return nil, errors.New("this value is from before the process went on")
	}
	return d.partsOf(parent, start, count)
}

// register gives a node a handle if it has parts, and returns its Variable.
func (d *Debugger) register(n *node) Variable {
	n.Address = d.addressOf(n)
	if n.parts {
		if d.values.nodes == nil {
			d.values.nodes = map[int]*node{}
		}
		d.values.last++
		n.Handle = d.values.last
		d.values.nodes[n.Handle] = n
	}
	return n.Variable
}

func (d *Debugger) createObject(at Place, expression string) (mi.Value, error) {
	r, err := d.send("-var-create %s - * %s", at.options(), mi.Quote(expression))
	return r.Value, err
}

// describe returns the node of an expression that has no effects.
// One that cannot be read has the reason as its value.
func (d *Debugger) describe(at Place, name, expression string) *node {
	object, err := d.createObject(at, expression)
	if err == nil {
		d.try("-var-delete %s", mi.Quote(object.Str("name")))
	}
	n := newNode(at, name, expression, object)
	if n.Value == "" || n.isText() {
		n.Value, err = d.print(at, expression)
		if err != nil {
			n.Value = cmp.Or(printed(object.Str("value")), "<"+err.Error()+">")
		}
	}
	return n
}

func newNode(at Place, name, expression string, object mi.Value) *node {
	n := &node{
		Variable: Variable{
			Name:       readable(name),
			Value:      printed(object.Str("value")),
			Type:       readable(object.Str("type")),
			Expression: expression,
		},
		at:      at,
		printer: object.Str("dynamic") == "1",
		pairs:   object.Str("displayhint") == "map",
	}
	children := object.Int("numchild")
	switch {
	case n.printer:
		n.parts = object.Str("displayhint") != "string" && object.Str("has_more") != "0"
		n.show(n.Value)
	case n.Value == fmt.Sprintf("[%d]", children):
		n.Indexed, n.shape = arrayShape(n.Type, children, expression)
		n.parts = n.Indexed > 0
		if !n.parts {
			// Such as one that is not allocated, which print explains.
			n.Value = ""
		}
	default:
		n.parts = children > 0 && n.Value != "0x0" && !strings.HasSuffix(n.Type, "char *")
	}
	return n
}

// show sets the value, from which alone the length of a pretty printer's container is known.
func (n *node) show(value string) {
	n.Value = value
	if n.printer && n.parts {
		n.Indexed, n.shape = printedShape(value, n.Expression)
	}
}

func (n *node) isText() bool {
	return n.shape != nil && strings.Contains(n.Type, "char [") && strings.Count(n.Type, "[") == 1
}

func (d *Debugger) print(at Place, expression string) (string, error) {
	r, err := d.send("-data-evaluate-expression %s %s", at.options(), mi.Quote(expression))
	return printed(r.Str("value")), err
}

// summarize gives arrays and structures the start of their contents as a value, in place of [3] or {...}.
func (d *Debugger) summarize(nodes []*node) {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool {
		return n.Expression == "" || n.Value != "{...}" && !strings.HasPrefix(n.Value, "[")
	})
	if len(nodes) == 0 {
		return
	}
	defer d.changeSetting("print elements", "12")()
	for _, n := range nodes {
		if value, err := d.print(n.at, n.Expression); err == nil {
			n.show(value)
			if letters := []rune(value); len(letters) > 200 {
				n.Value = string(letters[:200]) + "..."
			}
		}
	}
}

// changeSetting alters a setting, if this gdb has it, and returns what puts it back.
func (d *Debugger) changeSetting(setting, value string) (restore func()) {
	before := d.show(setting)
	if before == "" {
		return func() {}
	}
	d.try("-gdb-set %s %s", setting, value)
	return func() { d.try("-gdb-set %s %s", setting, before) }
}

// Assign gives a new value to the variable that Variables has listed under that name.
// If the container is only a Place, the name is an expression.
func (d *Debugger) Assign(ctx context.Context, in Container, name, value string) (Variable, error) {
	return inspect(ctx, d, func() (Variable, error) {
		if d.core {
			return Variable{}, errCore
		}
		n, err := d.member(in, name)
		switch {
		case err != nil:
			return Variable{}, err
		case n.Expression != "":
			if err := d.assign(n.at, n.Expression, value); err != nil {
				return Variable{}, err
			}
			n = d.describe(n.at, name, n.Expression)
			d.summarize([]*node{n})
		case n.object != "":
			r, err := d.guardCall(func() (reply, error) {
				return d.send("-var-assign %s %s %s", n.at.options(), mi.Quote(n.object), mi.Quote(oneLine(value)))
			})
			if err != nil {
				return Variable{}, err
			}
			n.Value = printed(r.Str("value"))
		default:
			return Variable{}, fmt.Errorf("%s cannot be changed while another of its name hides it", name)
		}
		return d.register(n), nil
	})
}

func (d *Debugger) member(in Container, name string) (*node, error) {
	if in.Handle == 0 && in.Scope == "" {
		return d.named(in.Place, name)
	}
	if parent := d.values.nodes[in.Handle]; parent != nil && parent.shape != nil && isSubscript(name) {
		return d.describe(parent.at, name, parent.shape.base+name), nil
	}
	for start := 0; start < maxPrinted; start += page {
		nodes, err := d.contents(in, start, page)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(nodes, func(n *node) bool { return n.Name == name }); i >= 0 {
			return nodes[i], nil
		}
		if len(nodes) < page {
			break
		}
	}
	return nil, fmt.Errorf("there is no variable %s here", name)
}

func (d *Debugger) assign(at Place, expression, value string) error {
	if strings.TrimSpace(value) == "" {
		return fmt.Errorf("no value is given for %s", expression)
	}
	_, err := d.guardCall(func() (reply, error) {
		return d.send("-data-evaluate-expression %s %s", at.options(), mi.Quote(oneLine(expression+" = "+value)))
	})
	return err
}
