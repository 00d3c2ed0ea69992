package definitions

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// maxDepth is the most ancestors that a definition may have.
const maxDepth = 16

// layer is one file in a chain of extends.
type layer struct {
	origin
	*document.File
	// own is the file alone, without its parents.
	own Definition
}

// resolve lays a file over its ancestors and checks the result.
func (i index) resolve(first origin, data []byte) (*Definition, error) {
	chain, err := i.chain(first, data)
	if err != nil {
		return nil, err
	}
	d := &Definition{Name: cmp.Or(first.name, "the definition"), Source: first.source(), files: map[string][]byte{}}
	d.filesSum = sync.OnceValue(d.sumFiles)
	own := &chain[0].own
	var problems fault.Problems
	for _, layer := range slices.Backward(chain) {
		problems = append(problems, d.overlay(layer)...)
		// A variant of a profiler is for those who name it.
		if !strings.EqualFold(layer.name, first.name) {
			d.Choice = Choice{}
		}
	}
	for _, parser := range d.Parsers.All() {
		parser.Link(&d.Tables)
	}
	d.reads = variablesRead(d)

	var files []*document.File
	for _, layer := range chain {
		files = append(files, layer.File)
	}
	found := slices.Concat(d.check(), d.checkCapabilities(own.Capabilities), d.readFiles(chain))
	problems = addProblems(problems, document.Locate(found, files...))
	if len(problems) > 0 {
		return nil, problems.Err()
	}

	d.Title = cmp.Or(own.Title, d.Name)
	d.Remove = nil
	d.Capabilities = d.effectiveCapabilities(chain)
	d.detects = own.Commands.Has(Detect)
	for _, layer := range chain[1:] {
		d.ancestors = append(d.ancestors, layer.name)
	}
	d.mayLoseTag = mayLoseTag(chain)
	return d, nil
}

// overlay lays one file over what its parents have made of the definition.
func (d *Definition) overlay(layer *layer) fault.Problems {
	own := &layer.own
	var problems fault.Problems
	for _, key := range own.Remove {
		if err := d.remove(key); err != nil {
			problems.Add("remove", "%s: %v", key, err)
		}
	}
	if own.Kind != "" && d.Kind != "" && own.Kind != d.Kind {
		problems.Add("kind", "a %s cannot extend a %s", own.Kind, d.Kind)
	}
	problems = slices.Concat(problems,
		respelled("attributes", d.Attributes.Keys(), own.Attributes.Keys()),
		respelled("directives", d.Directives.Keys(), own.Directives.Keys()),
		respelled("rules", d.Rules.Keys(), own.Rules.Keys()),
		respelled("failures", d.Failures.Keys(), own.Failures.Keys()),
	)

	for name, ownParser := range own.Parsers.All() {
		if inherited := d.Parsers.Get(name); inherited != nil {
			hide := inherited.ExposeCases(ownParser.Cases.Keys())
			defer hide()
		}
	}
	inheritedFiles := slices.Clone(d.Files)
	sharedBefore := d.sharingCommands()
	undecoded := layer.Decode(d)
	// Unlike other lists, files adds up: the commands that are inherited need their scripts.
	d.Files = slices.Compact(slices.Sorted(slices.Values(append(inheritedFiles, d.Files...))))
	d.dropStaleScriptSubmit(own)
	problems = append(problems, d.share(own, sharedBefore)...)
	return append(undecoded, document.Locate(problems, layer.File)...)
}

// remove drops a dotted key that the definition has inherited.
func (d *Definition) remove(key string) error {
	section, rest, _ := strings.Cut(key, ".")
	name, keyInEntry, _ := strings.Cut(rest, ".")
	switch {
	case strings.EqualFold(section, "shared"):
		return errors.New("its keys are in the commands by now, so remove them there")
	case strings.EqualFold(section, "parsers") && d.Parsers.Has(name) && keyInEntry != "":
		return d.Parsers.Get(name).Remove(keyInEntry, &d.Tables)
	}
	return document.Remove(d, key)
}

// addProblems adds each of the checks' problems once. It leaves out those about a value that could not be decoded,
// which would be reported again as a missing one.
func addProblems(undecoded, fromChecks fault.Problems) fault.Problems {
	all := slices.Clone(undecoded)
	reported := map[fault.Problem]bool{}
	for _, problem := range fromChecks {
		isRepeat := slices.ContainsFunc(undecoded, func(other fault.Problem) bool {
			return isWithin(other.Key, problem.Key) || isWithin(problem.Key, other.Key)
		})
		if !isRepeat && !reported[problem] {
			all = append(all, problem)
			reported[problem] = true
		}
	}
	return all
}

// respelled finds the entries that would join an inherited one, which they were meant to change.
// A single letter is let through, since schedulers tell -n from -N.
func respelled(table string, inherited, own []string) (problems fault.Problems) {
	for _, name := range own {
		known, err := document.Choose(name, inherited)
		if err == nil && known != name && len(name) > 1 {
			problems.Add(table+"."+name,
				"is spelt %q in the definition that this one extends; write it so, or choose another name", known)
		}
	}
	return problems
}

// isWithin reports whether key is outer, or stands below it.
func isWithin(key, outer string) bool {
	return len(key) >= len(outer) && strings.EqualFold(key[:len(outer)], outer) &&
		(len(key) == len(outer) || key[len(outer)] == '.' || key[len(outer)] == '[')
}

// chain returns the file and its ancestors, nearest first.
func (i index) chain(current origin, data []byte) ([]*layer, error) {
	var chain []*layer
	// resolve reports these mistakes itself, unless the chain breaks.
	var mistakes fault.Problems
	for {
		label := current.file
		if current.folder != "" {
			label = current.source()
		}
		file, err := document.Parse(label, data)
		if err != nil {
			return nil, err
		}
		top := &layer{origin: current, File: file}
		mistakes = append(mistakes, file.Decode(&top.own)...)
		chain = append(chain, top)
		if top.own.Extends == "" {
			return chain, nil
		}
		if current, err = i.parent(chain); err != nil {
			problems := document.Locate(fault.Problems{{Key: "extends", Message: err.Error()}}, file)
			all := fault.Of(append(problems, mistakes...).Err())
			all.Kind = fault.Of(err).Kind
			return nil, all
		}
		if data, err = current.read(current.file); err != nil {
			return nil, err
		}
	}
}

// parent finds what the last file of chain extends. A file that extends its own
// name changes the definition that it hides.
func (i index) parent(chain []*layer) (origin, error) {
	last := chain[len(chain)-1]
	name := last.own.Extends
	candidates := i[strings.ToLower(name)]
	if len(candidates) == 0 {
		return origin{}, fault.New(fault.Invalid, "there is no definition %q%s", name, fault.Suggest(name, i.names()))
	}
	next := candidates[0]
	for n, candidate := range candidates[:len(candidates)-1] {
		if candidate == last.origin {
			next = candidates[n+1]
		}
	}
	var names []string
	for _, layer := range chain {
		names = append(names, layer.name)
	}
	if slices.ContainsFunc(chain, func(l *layer) bool { return l.origin == next }) {
		return origin{}, fault.New(fault.Invalid, "is circular: %s", strings.Join(append(names, next.name), " extends "))
	}
	if len(chain) > maxDepth {
		return origin{}, fault.New(fault.Limit, "is more than %d deep, from %s", maxDepth, names[0])
	}
	return next, nil
}
