package gdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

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
	// module is whether it stands for the module of Fortran that has its name.
	module bool
}

// values holds what has been handed out since the process stopped.
type values struct {
	nodes map[int]*node
	// last numbers handles and results. No number is used twice, so an old handle finds nothing.
	last    int
	objects []string
	globals globalNames
	modules moduleList
	fortran fortranFacts
	// fortranFunctions is nil until gdb has been given those of fortran.py.
	fortranFunctions *bool
}

func (d *Debugger) dropValues() {
	for _, object := range d.values.objects {
		d.try("-var-delete %s", mi.Quote(object))
	}
	d.values.nodes, d.values.objects, d.values.fortran = nil, nil, fortranFacts{}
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
	path, err := d.translate(at, expression)
	if err != nil {
		return mi.Value{}, err
	}
	r, err := d.send("-var-create %s - * %s", at.options(), mi.Quote(path))
	return r.Value, err
}

// describe returns the node of an expression that has no effects.
// One that cannot be read has the reason as its value.
func (d *Debugger) describe(at Place, name, expression string) *node {
	object, err := d.createObject(at, expression)
	if array, ok := errors.AsType[stringsError](err); ok {
		return stringsNode(at, name, expression, array.rawArray)
	}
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
	case fortranText().MatchString(n.Type):
		// gdb 13 takes a string of assumed or deferred length for an array.
		n.Value = ""
	case n.Value == fmt.Sprintf("[%d]", children):
		n.setLength(children)
	default:
		n.parts = children > 0 && n.Value != "0x0" && !strings.HasSuffix(n.Type, "char *")
	}
	return n
}

var fortranText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^character \(\d+\)$`) })

// setLength makes a node that of an array for which gdb counts length children.
func (n *node) setLength(length int) {
	n.Indexed = length
	if n.Expression != "" {
		n.shape = arrayShape(n.Type, length, n.Expression)
	}
	if n.shape != nil {
		n.Indexed = n.shape.indexed()
	}
	n.parts = n.Indexed > 0
	if n.shape != nil && n.shape.isAssumed() {
		n.Value = "<unknown size>"
	} else if !n.parts {
		// Such as one that is not allocated, which print explains.
		n.Value = ""
	}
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

// isDerived reports whether a node is of a derived type of Fortran, or an array of one.
func (n *node) isDerived() bool { return strings.HasPrefix(n.Type, "Type ") }

func (d *Debugger) print(at Place, expression string) (string, error) {
	path, err := d.translate(at, expression)
	if err != nil {
		return "", err
	}
	r, err := d.send("-data-evaluate-expression %s %s", at.options(), mi.Quote(path))
	if isReference(r.Str("value")) {
		r, err = d.send("-data-evaluate-expression %s %s", at.options(), mi.Quote("*&("+path+")"))
	}
	return printed(r.Str("value")), err
}

// isReference reports whether gdb has printed a reference of C++, of which it gives only the address.
func isReference(value string) bool { return strings.HasPrefix(value, "@0x") }

// outputIn runs a console command that changes nothing in a frame, and returns its output.
func (d *Debugger) outputIn(at Place, command string) (string, error) {
	r, err := d.sendIn(at, command)
	return strings.TrimSpace(r.output), err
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
		return d.describe(parent.at, name, parent.shape.element(name)), nil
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
	return d.evaluateInto(at, expression, oneLine(value))
}
