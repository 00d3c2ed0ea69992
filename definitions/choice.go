package definitions

import (
	"cmp"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// Choice says when a profiler is chosen for a launch that names none.
type Choice struct {
	Preference int              `json:"preference,omitempty" jsonschema:"Profilers are tried from the highest preference down. One without any is never chosen."`
	Programs   document.Pattern `json:"programs,omitzero" jsonschema:"The only programs that it is chosen for. Profilers without this key are then not tried for those."`
	Settings   map[string]any   `json:"settings,omitempty" jsonschema:"Its attributes when it is chosen."`
}

func (d *Definition) checkChoice() (problems fault.Problems) {
	if d.Choice.Preference < 0 {
		problems.Add("choice.preference", "must not be negative")
	}
	for _, problem := range CheckAttributes(d.Choice.Settings, d) {
		problems.Add("choice.settings"+strings.TrimPrefix(problem.Key, "attributes"), "%s", problem.Message)
	}
	return problems
}

// ProfilersFor returns the profilers to try for a program, the best first.
func (c *Catalog) ProfilersFor(program string) []*Definition {
	var general, special []*Definition
	for _, entry := range c.List(Profiler) {
		d, err := c.Load(entry.Name)
		switch {
		case err != nil || d.Choice.Preference == 0:
		case d.Choice.Programs.Regexp == nil:
			general = append(general, d)
		case d.Choice.Programs.Matches(program):
			special = append(special, d)
		}
	}
	if len(special) == 0 {
		special = general
	}
	slices.SortStableFunc(special, func(a, b *Definition) int {
		return cmp.Compare(b.Choice.Preference, a.Choice.Preference)
	})
	return special
}
