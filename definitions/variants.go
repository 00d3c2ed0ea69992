package definitions

import (
	"cmp"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// Variants says how to choose among the installed builds of a tool.
type Variants struct {
	When    template.Template `json:"when,omitzero" jsonschema:"The condition under which one is chosen."`
	Needs   template.Argv     `json:"needs,omitempty" jsonschema:"The features that it must have."`
	Avoids  template.Argv     `json:"avoids,omitempty" jsonschema:"Those that it must not have."`
	Prefers template.Argv     `json:"prefers,omitempty" jsonschema:"Those that decide among the rest, in order. Then the one with the fewest features wins."`
}

// Wish is rendered Variants.
type Wish struct{ Needs, Avoids, Prefers []string }

// Wish returns the features that the launch asks for, or nil if no variant is to be chosen.
func (s *Scope) Wish() (*Wish, error) {
	variants, wish := &s.definition.Variants, &Wish{}
	chosen, err := variants.When.Holds(s.data)
	if err != nil || !chosen {
		return nil, s.blame("variants.when", err)
	}
	render := renderer{data: s.data}
	wish.Needs = features(render.argv(variants.Needs))
	wish.Avoids = features(render.argv(variants.Avoids))
	wish.Prefers = features(render.argv(variants.Prefers))
	if render.err != nil {
		return nil, s.blame("variants", render.err)
	}
	return wish, nil
}

// features returns words in lower case, each once.
func features(words []shell.Word) []string {
	var names []string
	for _, word := range words {
		if name := strings.ToLower(word.Text()); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Choose returns the names of the variants that fit, the best first. If none does, the error names them all.
func (w *Wish) Choose(installed []Record) ([]string, error) {
	has := func(variant Record, feature string) bool {
		return slices.ContainsFunc(variant.Features, func(own string) bool { return strings.EqualFold(own, feature) })
	}
	fitting := slices.DeleteFunc(slices.Clone(installed), func(variant Record) bool {
		return slices.ContainsFunc(w.Needs, func(feature string) bool { return !has(variant, feature) }) ||
			slices.ContainsFunc(w.Avoids, func(feature string) bool { return has(variant, feature) })
	})
	slices.SortStableFunc(fitting, func(a, b Record) int {
		for _, feature := range w.Prefers {
			switch inA, inB := has(a, feature), has(b, feature); {
			case inA && !inB:
				return -1
			case inB && !inA:
				return 1
			}
		}
		return cmp.Or(cmp.Compare(len(a.Features), len(b.Features)), cmp.Compare(len(a.Name), len(b.Name)))
	})
	var names, all []string
	for _, variant := range fitting {
		names = append(names, variant.Name)
	}
	if len(names) > 0 {
		return names, nil
	}
	for _, variant := range installed {
		all = append(all, variant.Name+" ("+strings.Join(variant.Features, ", ")+")")
	}
	wanted := slices.Clone(w.Needs)
	for _, feature := range w.Avoids {
		wanted = append(wanted, "no "+feature)
	}
	if len(all) == 0 {
		return nil, fault.New(fault.NotFound, "no variant is installed")
	}
	return nil, fault.New(fault.NotFound, "no installed variant has %s; there are:\n  %s",
		strings.Join(wanted, " and "), strings.Join(all, "\n  "))
}
