package definitions

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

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
	var problems fault.Problems
	var files []*document.File
	for _, layer := range slices.Backward(chain) {
		var own fault.Problems
		for _, key := range layer.own.Remove {
			if err := document.Remove(d, key); err != nil {
				own.Add("remove", "%s: %v", key, err)
			}
		}
		if layer.own.Kind != "" && d.Kind != "" && layer.own.Kind != d.Kind {
			own.Add("kind", "a %s cannot extend a %s", layer.own.Kind, d.Kind)
		}
		own = slices.Concat(own,
			respelled("attributes", d.Attributes.Keys(), layer.own.Attributes.Keys()), respelled("directives", d.Directives.Keys(), layer.own.Directives.Keys()),
			respelled("rules", d.Rules.Keys(), layer.own.Rules.Keys()), respelled("failures", d.Failures.Keys(), layer.own.Failures.Keys()))
		inheritedFiles := slices.Clone(d.Files)
		problems = slices.Concat(problems, layer.Decode(d), document.Locate(own, layer.File))
		// Unlike other lists, files adds up: the commands that are inherited need their scripts.
		d.Files = slices.Compact(slices.Sorted(slices.Values(append(inheritedFiles, d.Files...))))
		files = slices.Insert(files, 0, layer.File)
	}
	unread, reported := slices.Clip(problems), map[fault.Problem]bool{}
	for _, problem := range document.Locate(append(d.check(), d.readFiles(chain)...), files...) {
		// A value that could not be read would be reported again as a missing one.
		echoes := slices.ContainsFunc(unread, func(other fault.Problem) bool {
			return isWithin(other.Key, problem.Key) || isWithin(problem.Key, other.Key)
		})
		if !echoes && !reported[problem] {
			problems, reported[problem] = append(problems, problem), true
		}
	}
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	d.mayLoseTag = mayLoseTag(chain)
	own := &chain[0].own
	d.Title, d.Remove, d.detects = cmp.Or(own.Title, d.Name), nil, own.Commands.Has(Detect)
	return d, nil
}

// respelled finds the entries that would join an inherited one, which they were meant to change.
// A single letter is let through, since schedulers tell -n from -N.
func respelled(table string, inherited, own []string) (problems fault.Problems) {
	for _, name := range own {
		if known, err := document.Choose(name, inherited); err == nil && known != name && len(name) > 1 {
			problems.Add(table+"."+name, "is spelt %q in the definition that this one extends; write it so, or choose another name", known)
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

// readFiles takes each of the definition's files from beside the nearest layer
// that has it, or else from the built-in ones.
func (d *Definition) readFiles(chain []*layer) fault.Problems {
	return append(d.readWithHelpers(chain, d.Files), d.readNamed(chain, "run.scripts", d.Run.Scripts)...)
}

func (d *Definition) readNamed(chain []*layer, key string, names []string) (problems fault.Problems) {
	for _, name := range names {
		if name != filepath.Base(name) {
			problems.Add(key, "%q must be the name of a file beside the definition", name)
			continue
		}
		var data []byte
		var err error
		for _, layer := range append(slices.Clip(chain), &layer{}) {
			if data, err = layer.read(name); !isAbsent(err) {
				break
			}
		}
		if isAbsent(err) {
			problems.Add(key, "there is no file %s beside the definition", name)
		} else if err != nil {
			problems.Add(key, "%v", err)
		}
		d.files[name] = []byte(document.Text(data))
	}
	return problems
}

func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) || fault.Is(err, fault.NotFound) }
