package document

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// keepSpelling returns wanted, the table of a struct, with all that means what a file says already in the file's own
// words: "Idle" for "idle", "10m" for "10m0s", a list of lines for their text, and a false that could be left out.
func keepSpelling(written, structure any, wanted map[string]any) map[string]any {
	entries, isTable := written.(map[string]any)
	of := reflect.Indirect(reflect.ValueOf(structure)).Type()
	if !isTable || of.Kind() != reflect.Struct {
		return wanted
	}
	read := reflect.New(of).Interface()
	if len(Decode(entries, read)) > 0 {
		return wanted
	}
	meant, _, err := tableOf(read)
	if err != nil {
		return wanted
	}
	return respell(entries, meant, wanted, of)
}

// respell is keepSpelling for one table. meant is what written has been read as, and of is its type.
func respell(written, meant, wanted map[string]any, of reflect.Type) map[string]any {
	kept := maps.Clone(wanted)
	for _, spelled := range slices.Sorted(maps.Keys(written)) {
		key, inner := spelled, reflect.TypeFor[any]()
		if of.Kind() == reflect.Struct {
			field, _ := fieldsOf(of).find(spelled)
			key, inner = field.key, of.FieldByIndex(field.index).Type
		}
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		value := wanted[key]
		writtenTable, wasTable := written[spelled].(map[string]any)
		wantedTable, isTable := value.(map[string]any)
		_, wasList := written[spelled].([]any)
		switch {
		case reflect.DeepEqual(meant[key], value):
			value = written[spelled]
		case value == nil:
			continue
		case wasTable && isTable:
			meantTable, _ := meant[key].(map[string]any)
			value = respell(writtenTable, meantTable, wantedTable, inner)
		case wasList && inner == reflect.TypeFor[Lines]():
			value = Anys(strings.Split(value.(string), "\n"))
		}
		delete(kept, key)
		kept[spelled] = value
	}
	return kept
}
