package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Problem is one mistake in a request or a file.
type Problem struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Key     string `json:"key"`
	Message string `json:"message"`

	recommended recommendation
}

func (p Problem) String() string {
	var place string
	switch {
	case p.File != "" && p.Line > 0:
		place = fmt.Sprintf("%s:%d: ", p.File, p.Line)
	case p.File != "":
		place = p.File + ": "
	case p.Line > 0:
		place = fmt.Sprintf("line %d: ", p.Line)
	}
	if p.Key != "" {
		place += p.Key + ": "
	}
	return place + p.Message
}

// Problems collects mistakes, so that all of them are reported at once.
type Problems []Problem

// Add records a mistake at key.
func (p *Problems) Add(key, format string, args ...any) {
	*p = append(*p, Problem{Key: key, Message: fmt.Sprintf(format, args...), recommended: recommendationAmong(args)})
}

// Under returns the problems with their keys moved below prefix.
func (p Problems) Under(prefix string) Problems {
	moved := make(Problems, len(p))
	for i, problem := range p {
		problem.Key = strings.Trim(prefix+"."+problem.Key, ".")
		moved[i] = problem
	}
	return moved
}

// Beside returns the problems of values that could not be read, and those of more that are about other keys.
// A value that could not be read would otherwise be reported again as a missing one.
func (p Problems) Beside(more Problems) Problems {
	all := slices.Clone(p)
	for _, problem := range more {
		if !slices.ContainsFunc(p, func(unread Problem) bool { return strings.HasPrefix(problem.Key, unread.Key) }) {
			all = append(all, problem)
		}
	}
	return all
}

// Err returns an invalid error that carries the problems, or nil if there are none.
func (p Problems) Err() error {
	const spelledOut = 10
	if len(p) == 0 {
		return nil
	}
	var lines []string
	for _, problem := range p[:min(len(p), spelledOut)] {
		lines = append(lines, problem.String())
	}
	if len(p) > spelledOut {
		lines = append(lines, fmt.Sprintf("and %d more", len(p)-spelledOut))
	}
	return &Error{Kind: Invalid, Message: strings.Join(lines, "\n"), Problems: p, recommended: p[len(p)-1].recommended}
}

// At returns an invalid error with a single problem.
func At(key, format string, args ...any) error {
	var problems Problems
	problems.Add(key, format, args...)
	return problems.Err()
}

// Suggest returns a clause that names the candidate nearest to a wrong name.
func Suggest(name string, candidates []string) string {
	// The distance is quadratic, and no right name is longer than this.
	name = strings.ToLower(name[:min(len(name), 64)])
	nearest, least := "", 0.0
	for _, candidate := range candidates {
		folded := strings.ToLower(candidate)
		distance := float64(levenshtein.ComputeDistance(name, folded))
		if len(name) > 2 && (strings.HasPrefix(folded, name) || strings.HasPrefix(name, folded)) {
			// A shared start counts as near, but not as near as two slips of the finger.
			distance = min(distance, 2.5)
		}
		if nearest == "" || distance < least {
			nearest, least = candidate, distance
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; the nearest is %q", nearest)
}

// ProblemsOf returns the problems that an error carries, if any.
func ProblemsOf(err error) Problems {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Problems
	}
	return nil
}

// From undoes Under.
func (p Problems) From(prefix string) Problems {
	moved := slices.Clone(p)
	for i := range moved {
		moved[i].Key = strings.TrimPrefix(moved[i].Key, prefix+".")
	}
	return moved
}
