package document

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"slipway/definitions/fault"
)

// openTable is a struct that is being read, and its dotted key.
type openTable struct {
	path string
	of   reflect.Type
}

// suggest returns a clause about an unknown key of the innermost open table. A key that another table has, below or
// around that one, is more likely misplaced than misspelt, unless one slip of the finger would explain it.
func (d *decoder) suggest(key string) string {
	own := d.open[len(d.open)-1]
	keys := fieldsOf(own.of).keys()
	isSlip := func(known string) bool {
		return len(key) <= len(known)+1 && levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(known)) == 1
	}
	if slices.ContainsFunc(keys, isSlip) {
		return fault.Suggest(key, keys)
	}
	for _, outer := range slices.Backward(d.open) {
		places := placesOf(outer.of, func(known string) bool { return strings.EqualFold(known, key) })
		if len(places) == 0 {
			continue
		}
		if outer != own {
			for i, place := range places {
				places[i] = join(outer.path, place)
			}
		}
		return fmt.Sprintf(`; it belongs in another table, as "%s"`, strings.Join(places, `" or "`))
	}
	if places := placesOf(own.of, isSlip); len(places) > 0 {
		keys = places
	}
	return fault.Suggest(key, keys)
}

// placesOf returns the shortest dotted keys below a struct whose last part is wanted. NAME stands for any entry.
func placesOf(of reflect.Type, isWanted func(key string) bool) (places []string) {
	const deepest = 4
	level := []openTable{{"", of}}
	for depth := 0; depth < deepest && len(places) == 0; depth++ {
		var below []openTable
		for _, outer := range level {
			for _, field := range fieldsOf(outer.of) {
				path := join(outer.path, field.key)
				if isWanted(field.key) {
					places = append(places, path)
				}
				if inner, isTable := tableAt(path, outer.of.FieldByIndex(field.index).Type); isTable {
					below = append(below, inner)
				}
			}
		}
		level = below
	}
	return places
}

// tableAt returns the struct that a field is, or that its entries are.
func tableAt(path string, of reflect.Type) (openTable, bool) {
	if entries, hasEntries := reflect.New(of).Interface().(table); hasEntries {
		return tableAt(path+".NAME", entries.entryType())
	}
	switch of.Kind() {
	case reflect.Pointer:
		return tableAt(path, of.Elem())
	case reflect.Map:
		return tableAt(path+".NAME", of.Elem())
	}
	return openTable{path, of}, of.Kind() == reflect.Struct
}
