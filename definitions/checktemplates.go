package definitions

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
)

// eachTemplate visits every template of a definition, with its dotted key.
func eachTemplate(d *Definition, visit func(key string, source *template.Template)) {
	document.Walk(d, func(key string, value any) {
		switch source := value.(type) {
		case *template.Template:
			visit(key, source)
		case *template.Code:
			visit(key, &source.Template)
		}
	})
}

// readsVariables reports whether the template at key reads Variables, and not a record or the groups of a pattern.
func readsVariables(key string) bool {
	return !strings.HasPrefix(key, "parsers.") && !strings.HasPrefix(key, "import.")
}

// variablesRead returns the dotted names that a definition's templates read, and the first part of each.
func variablesRead(d *Definition) map[string]bool {
	reads := map[string]bool{}
	eachTemplate(d, func(key string, source *template.Template) {
		if !readsVariables(key) {
			return
		}
		for _, name := range source.Names() {
			head, _, _ := strings.Cut(name, ".")
			reads[head], reads[name] = true, true
		}
	})
	return reads
}

// allVariables returns data in which every variable and every member of one is present.
func allVariables() template.Data {
	resources := Resources{
		Ranks:        new(1),
		Nodes:        new(1),
		RanksPerNode: new(1),
		Threads:      new(1),
		GPUs:         new(1),
		Memory:       "1G",
		Walltime:     "1m",
		Queue:        "q",
		Account:      "a",
		Exclusive:    true,
	}
	array := &Array{Indices: []int{1}, Limit: 1}
	return Variables{Resources: resources, Array: array, WholeArray: array}.data()
}

// checkTemplates finds the names that no variable or table has, which would otherwise pass for unset.
func (d *Definition) checkTemplates() (problems fault.Problems) {
	known := allVariables()
	known["attributes"] = keySet(d.Attributes.Keys())
	known["tables"] = keySet(d.Tables.Keys())
	eachTemplate(d, func(key string, source *template.Template) {
		// A value can read only those above it.
		values := d.Values.Keys()
		if own, isValue := strings.CutPrefix(key, "values."); isValue {
			values = values[:slices.Index(values, own)]
		}
		known["values"] = keySet(values)
		for _, name := range source.Names() {
			if readsVariables(key) || template.IsTableName(name) {
				problems = append(problems, checkName(key, name, known)...)
			}
		}
		for _, name := range source.RewriteTables() {
			problems = append(problems, d.checkRewriteTable(name)...)
		}
	})
	return problems
}

func checkName(key, name string, known template.Data) (problems fault.Problems) {
	head, member, dotted := strings.Cut(name, ".")
	value, found := known[head]
	if !found {
		problems.Add(key, "there is no .%s%s", head, fault.Suggest(head, slices.Sorted(maps.Keys(known))))
		return problems
	}
	members, _ := value.(template.Data)
	if _, found := members[member]; dotted && !found {
		problems.Add(key, "there is no .%s%s", name, fault.Suggest(member, slices.Sorted(maps.Keys(members))))
	}
	return problems
}

// checkRewriteTable checks that the keys of a table are regular expressions.
func (d *Definition) checkRewriteTable(name string) (problems fault.Problems) {
	table := d.Tables.Get(name)
	if table == nil {
		return nil
	}
	for _, pattern := range table.Keys() {
		if _, err := regexp.Compile(pattern); err != nil {
			problems.Add("tables."+name+"."+pattern, "rewrite takes each key as a regular expression: %v", err)
		}
	}
	return problems
}

func keySet(keys []string) template.Data {
	set := template.Data{}
	for _, key := range keys {
		set[key] = true
	}
	return set
}
