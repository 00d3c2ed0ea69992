package debug

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
	"slipway/launch/rankset"
)

// Variable is one of a frame's, in several ranks.
type Variable struct {
	Name   string  `json:"name"`
	Type   string  `json:"type,omitempty"`
	Values []Value `json:"values" jsonschema:"Each different value once, in the order of the ranks."`
}

// Value is what a variable holds in some ranks.
type Value struct {
	Ranks string `json:"ranks" jsonschema:"Such as 0-2,5."`
	Value string `json:"value" jsonschema:"Of an array or a structure, only the start."`
	Error string `json:"error,omitempty" jsonschema:"Why these ranks have no value, such as running. The value is then empty."`
}

// mergeVariables joins the variables of one name, and merges their equal values.
func mergeVariables(byRank map[int][]gdb.Variable) (merged []Variable) {
	values := map[string]map[int]string{}
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		for _, v := range byRank[rank] {
			if values[v.Name] == nil {
				values[v.Name] = map[int]string{}
				merged = append(merged, Variable{Name: v.Name, Type: v.Type})
			}
			values[v.Name][rank] = v.Value
		}
	}
	for i, v := range merged {
		for _, ranks := range groupBy(values[v.Name]) {
			value := Value{Ranks: rankset.Of(ranks...).String(), Value: values[v.Name][ranks[0]]}
			merged[i].Values = append(merged[i].Values, value)
		}
	}
	return merged
}

// shownValues bounds the lines of one variable, which may differ in each of thousands of ranks.
const shownValues = 8

// lines writes a variable for people. A value that all of the ranks have needs no ranks.
func (v Variable) lines(allRanks string) []string {
	if len(v.Values) == 1 && v.Values[0].Ranks == allRanks {
		return []string{v.Name + " = " + v.Values[0].Value}
	}
	lines := []string{v.Name + " ="}
	for i, value := range v.Values {
		if i == shownValues && len(v.Values) > i+1 {
			return append(lines, fmt.Sprintf("  and %d other values", len(v.Values)-i))
		}
		lines = append(lines, "  "+value.Ranks+": "+value.Value)
	}
	return lines
}

// gatherLocals is the answer to -locals, or to -args. It fails only if no rank has one.
func gatherLocals(
	ctx context.Context, wait func(context.Context) []answer[[]gdb.Variable], arguments bool,
) (Reply, error) {
	found, failures := partition(ctx, wait)
	if len(found) == 0 {
		return Reply{}, fault.New(fault.Conflict, "%s", merge(failures))
	}
	for rank, variables := range found {
		found[rank] = slices.DeleteFunc(variables, func(v gdb.Variable) bool { return v.Argument != arguments })
	}
	var lines []string
	allRanks := rankset.Of(slices.Collect(maps.Keys(found))...).String()
	for _, v := range mergeVariables(found) {
		lines = append(lines, v.lines(allRanks)...)
	}
	if len(lines) == 0 {
		lines = []string{"none"}
	}
	return textReply(strings.TrimSpace(strings.Join(lines, "\n") + "\n" + merge(failures))), nil
}
