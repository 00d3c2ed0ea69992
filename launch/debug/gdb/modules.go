package gdb

import (
	"slices"
	"strings"
)

// moduleList has what is known of Fortran's modules, as of one generation of symbols.
type moduleList struct {
	generation int
	names      []string
	// variables has the full names, such as mesh::cells, of each module's, and named those that have one plain name.
	variables, named map[string][]string
}

// modules lists all of the program's. gdb does not tell which of them a frame uses. Before version 9 it lists none.
func (d *Debugger) modules() []string {
	known := &d.values.modules
	if known.named != nil && known.generation == d.libraries.generation {
		return known.names
	}
	var names []string
	r, _ := d.send("-symbol-info-modules")
	for _, file := range r.Get("symbols").Get("debug").Parts {
		for _, symbol := range file.Get("symbols").Parts {
			names = append(names, symbol.Str("name"))
		}
	}
	slices.Sort(names)
	*known = moduleList{d.libraries.generation, slices.Compact(names), map[string][]string{}, map[string][]string{}}
	return known.names
}

// variableIn returns the full name in gdb's answer to info address, if it has found a variable.
func variableIn(said string) string {
	parts := strings.SplitN(said, `"`, 3)
	if len(parts) < 3 {
		return ""
	}
	says := func(phrase string) bool { return strings.Contains(parts[2], phrase) }
	if slices.ContainsFunc([]string{"is a function", "is a typedef", "is unresolved", "without debugging"}, says) {
		return ""
	}
	return parts[1]
}

func (d *Debugger) isModuleVariable(fullName string) bool {
	return variableIn(d.outputAsFortran("info address "+fullName)) == fullName
}

// inModules returns the full names of the variables that modules have under a name.
func (d *Debugger) inModules(name string) []string {
	modules := d.modules()
	found, known := d.values.modules.named[name]
	if known {
		return found
	}
	for _, module := range modules {
		if full := module + "::" + name; d.isModuleVariable(full) {
			found = append(found, full)
		}
	}
	d.values.modules.named[name] = found
	return found
}

// moduleNodes returns a node for each module, first that of the frame's own procedure.
func (d *Debugger) moduleNodes(at Place, frame Frame) (nodes []*node) {
	for _, name := range d.modules() {
		n := &node{Variable: Variable{Name: name, Value: "module"}, at: at, parts: true, module: true}
		if strings.HasPrefix(frame.Function, name+"::") {
			nodes = slices.Insert(nodes, 0, n)
		} else {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (d *Debugger) moduleVariables(module *node, start, count int) (nodes []*node) {
	for _, name := range window(d.variablesOf(module.Name), start, count) {
		nodes = append(nodes, d.describe(module.at, strings.TrimPrefix(name, module.Name+"::"), name))
	}
	return nodes
}

// variablesOf finds a module's variables by completion, since -symbol-info-module-variables writes their types.
func (d *Debugger) variablesOf(module string) []string {
	names, known := d.values.modules.variables[module]
	if known {
		return names
	}
	defer d.changeSetting("max-completions", "100000")()
	said := d.outputAsFortran("complete print " + module + "::")
	for line := range strings.SplitSeq(said, "\n") {
		name, ok := strings.CutPrefix(line, "print "+module+"::")
		if full := module + "::" + name; ok && !isCompilers(name) && d.isModuleVariable(full) {
			names = append(names, full)
		}
	}
	d.values.modules.variables[module] = names
	return names
}
