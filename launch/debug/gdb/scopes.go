package gdb

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"slipway/launch/debug/gdb/internal/mi"
)

func (d *Debugger) scope(in Container, start, count int) ([]*node, error) {
	at, frame, err := d.resolvePlace(in.Place)
	if err != nil {
		return nil, err
	}
	switch in.Scope {
	case Locals:
		return d.locals(at, start, count)
	case Globals:
		if d.isFortran(at) {
			return window(d.moduleNodes(at, frame), start, count), nil
		}
		return d.globals(at, frame, start, count), nil
	case Registers:
		registers, err := d.registers(at)
		return window(registers, start, count), err
	}
	return nil, fmt.Errorf("%q is not a scope", in.Scope)
}

// listLocals begins with those of the innermost block. The option says whether they have values.
func (d *Debugger) listLocals(at Place, option string) ([]mi.Value, error) {
	r, err := d.send("-stack-list-variables %s %s", at.options(), option)
	locals := r.Get("variables").Parts
	if d.isFortran(at) {
		locals = slices.DeleteFunc(locals, func(v mi.Value) bool { return isCompilers(v.Str("name")) })
	}
	return locals, err
}

func (d *Debugger) localNames(at Place) ([]string, error) {
	locals, err := d.listLocals(at, "--no-values")
	var names []string
	for _, v := range locals {
		names = append(names, v.Str("name"))
	}
	return names, err
}

func (d *Debugger) locals(at Place, start, count int) ([]*node, error) {
	locals, err := d.listLocals(at, "--no-values")
	var nodes []*node
	var simple []mi.Value
	valuesOption, fortran := "--simple-values", d.isFortran(at)
	if fortran {
		// This one writes no types.
		valuesOption = "--all-values"
	}
	seen := map[string]int{}
	for i, local := range locals {
		name := local.Str("name")
		seen[name]++
		switch {
		case i < start || i >= start+count:
		case seen[name] == 1:
			n := d.describe(at, name, name)
			n.Argument = local.Has("arg")
			if fortran && n.Argument && n.Value == "<Cannot access memory at address 0x0>" {
				n.Value = "<not present>"
			}
			nodes = append(nodes, n)
		default:
			// No expression reaches a variable that another hides, but the list has its value.
			if simple == nil {
				simple, _ = d.listLocals(at, valuesOption)
			}
			if i < len(simple) {
				nodes = append(nodes, &node{Variable: Variable{
					Name:     fmt.Sprintf("%s #%d", name, seen[name]),
					Value:    cmp.Or(printed(simple[i].Str("value")), "{...}"),
					Type:     simple[i].Str("type"),
					Argument: local.Has("arg"),
				}})
			}
		}
	}
	return nodes, err
}

// globalNames has the variables of each source file, as of one generation of symbols.
type globalNames struct {
	byFile     map[string][]string
	generation int
}

func (d *Debugger) globals(at Place, frame Frame, start, count int) []*node {
	if frame.File == "" {
		return nil
	}
	known := &d.values.globals
	if known.byFile == nil || known.generation != d.libraries.generation {
		*known = globalNames{d.listGlobals(), d.libraries.generation}
	}
	var names []string
	for file, inFile := range known.byFile {
		endsAlike := !filepath.IsAbs(file) && strings.HasSuffix(frame.File, "/"+strings.TrimLeft(file, "./"))
		if file == frame.File || endsAlike {
			names = append(names, inFile...)
		}
	}
	// These are the compiler's, such as what starts iostream.
	names = slices.DeleteFunc(names, func(name string) bool {
		return strings.HasPrefix(name, "__") || strings.Contains(name, "::__")
	})
	slices.Sort(names)
	locals, _ := d.localNames(at)
	var nodes []*node
	for _, name := range window(slices.Compact(names), start, count) {
		expression := name
		if slices.Contains(locals, name) {
			expression = "'" + filepath.Base(frame.File) + "'::" + name
		}
		nodes = append(nodes, d.describe(at, name, expression))
	}
	return nodes
}

// declaredName finds the name in a line such as "12:	static int (*table[3])(int);".
var declaredName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\pL_][\pL\d_:]*)(?:\[\d*\])*(?:\)[(\[].*)?;$`)
})

func (d *Debugger) listGlobals() map[string][]string {
	byFile := map[string][]string{}
	command := "-symbol-info-variables"
	if len(d.modules()) > 0 {
		// This leaves out the variables of Fortran's modules, on some of whose types gdb 13 crashes.
		command += " --name ^[^:]*$"
	}
	if r, err := d.send("%s", command); err == nil {
		for _, file := range r.Get("symbols").Get("debug").Parts {
			path := cmp.Or(file.Str("fullname"), file.Str("filename"))
			for _, symbol := range file.Get("symbols").Parts {
				byFile[path] = append(byFile[path], symbol.Str("name"))
			}
		}
		return byFile
	}
	// Before version 9 there is only the console's list.
	r, _ := d.send("%s", cli("info variables"))
	listing, _, _ := strings.Cut(r.output, "\nNon-debugging symbols:")
	file := ""
	for line := range strings.SplitSeq(listing, "\n") {
		if name, ok := strings.CutPrefix(line, "File "); ok {
			file = strings.TrimSuffix(name, ":")
		} else if match := declaredName().FindStringSubmatch(line); match != nil {
			byFile[file] = append(byFile[file], match[1])
		}
	}
	return byFile
}

// registers lists the general ones, which only the console tells from the hundreds of others.
func (d *Debugger) registers(at Place) ([]*node, error) {
	r, err := d.send("-interpreter-exec %s console %s", at.options(), mi.Quote("info registers"))
	var nodes []*node
	for line := range strings.Lines(r.output) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		// The value is there twice: in hexadecimal, and as its type is printed.
		value := strings.Join(words[1:], " ")
		if len(words) > 2 && words[1] == words[2] {
			value = strings.Join(words[2:], " ")
		}
		register := Variable{Name: words[0], Value: printed(value), Expression: "$" + words[0]}
		nodes = append(nodes, &node{Variable: register, at: at})
	}
	return nodes, err
}
