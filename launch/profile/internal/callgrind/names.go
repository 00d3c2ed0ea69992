package callgrind

import (
	"regexp"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
	"slipway/launch/profile/internal/symbol"
)

// names undoes name compression: "(7) main" defines 7, and "(7)" uses it.
type names map[int]string

func (n names) expand(in *lines.Reader, text string) (string, error) {
	const maxNames = 4_000_000
	digits, name, closed := strings.Cut(strings.TrimPrefix(text, "("), ")")
	id, numbered := lines.Index(digits)
	if !strings.HasPrefix(text, "(") || !closed || !numbered {
		return text, nil
	}
	name = strings.TrimLeft(name, " \t")
	if name != "" {
		n[id] = name
		if len(n) > maxNames {
			return "", in.Limitf("a file may define at most 4,000,000 names of each kind")
		}
		return name, nil
	}
	name, known := n[id]
	if !known {
		return "", in.Errorf("the name (%d) is not defined", id)
	}
	return name, nil
}

// function is a function as the file names it.
type function struct{ object, file, name string }

// level is a region, at the outermost level of its recursion or within it.
type level struct {
	region    int32
	outermost bool
	kind      model.Kind
	// hasLines is set for the user's own functions, if they were compiled with -g.
	hasLines bool
}

var shells = regexp.MustCompile(`/bin/(ba|da|k|t?c|z)?sh$`)

func (r *reader) levelOf(f function) *level {
	if l := r.functions[f]; l != nil {
		return l
	}
	// After the level, --separate-callers appends 'CALLER for each caller.
	name, rest, _ := strings.Cut(f.name, "'")
	depth, _, _ := strings.Cut(rest, "'")
	_, inner := lines.Index(depth)
	region := model.Region{Label: name, File: known(f.file), Group: known(f.object)}
	region.Name = symbol.Bare(name, region.File)
	region.Kind = model.Classify(region.Name, region.Group)
	if call, ok := model.MPICall(name, region.Group); ok {
		region.Name = call.Name
	} else if model.IsMPILibrary(region.Group) {
		region.Kind = model.MPI
	}
	if shells.MatchString(f.object) {
		r.b.Warn("callgrind measured a shell, and nothing that the shell started; run the executable itself under it")
	}
	isSystem := model.IsSystem(region.File) || model.IsSystem(region.Group)
	r.functions[f] = &level{
		region:    r.b.Region(region),
		outermost: !inner,
		kind:      region.Kind,
		hasLines:  region.File != "" && region.Kind == model.Computing && !isSystem,
	}
	return r.functions[f]
}

// known returns a name, or "" for callgrind's mark of an unknown one.
func known(name string) string {
	if name == "???" {
		return ""
	}
	return name
}

// sawLine keeps a function's first line: where calls enter it, or else the least that has a cost.
func (r *reader) sawLine(id int32, line uint64, isEntry bool) {
	region := &r.b.Regions[id]
	if line == 0 || line >= 1e9 || region.File == "" {
		return
	}
	var better bool
	switch {
	case r.entered[id]:
		better = isEntry && int(line) < region.Line
	case isEntry:
		better = true
	default:
		better = region.Line == 0 || int(line) < region.Line
	}
	if better {
		region.Line, r.entered[id] = int(line), isEntry
	}
}
