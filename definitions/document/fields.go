package document

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"slipway/definitions/fault"
)

type field struct {
	key      string
	index    []int
	required bool
}

type fields []field

var fieldCache sync.Map

// fieldsOf lists the keys of a struct, with those of its embedded structs.
func fieldsOf(structure reflect.Type) fields {
	if cached, ok := fieldCache.Load(structure); ok {
		return cached.(fields)
	}
	var list fields
	for _, visible := range reflect.VisibleFields(structure) {
		key, options, _ := strings.Cut(visible.Tag.Get("json"), ",")
		if key != "" && key != "-" {
			list = append(list, field{key: key, index: visible.Index, required: options == ""})
		}
	}
	fieldCache.Store(structure, list)
	return list
}

func (f fields) find(key string) (field, bool) {
	for _, candidate := range f {
		if strings.EqualFold(candidate.key, key) {
			return candidate, true
		}
	}
	return field{}, false
}

func (f fields) keys() []string {
	keys := make([]string, len(f))
	for i, field := range f {
		keys[i] = field.key
	}
	return keys
}

// Remove clears the field or deletes the table entry at a dotted key of target.
func Remove(target any, key string) error {
	value := reflect.ValueOf(target).Elem()
	for {
		name, rest, deeper := strings.Cut(key, ".")
		if entries, ok := value.Addr().Interface().(table); ok {
			// An entry's own name may hold dots.
			if entries.Delete(key) {
				return nil
			}
			if !deeper || !entries.Has(name) {
				return fmt.Errorf("there is no %q to remove%s", name, fault.Suggest(name, entries.Keys()))
			}
			value, key = entries.entry(name), rest
			continue
		}
		if value.Kind() != reflect.Struct {
			return fmt.Errorf("there is no %q to remove", name)
		}
		known := fieldsOf(value.Type())
		field, ok := known.find(name)
		if !ok {
			return fmt.Errorf("there is no %q to remove%s", name, fault.Suggest(name, known.keys()))
		}
		value, key = value.FieldByIndex(field.index), rest
		if !deeper {
			value.SetZero()
			return nil
		}
	}
}

// Walk visits every value below target, a pointer, with its dotted key.
func Walk(target any, visit func(key string, pointer any)) {
	walk("", reflect.ValueOf(target).Elem(), visit)
}

func walk(path string, value reflect.Value, visit func(string, any)) {
	pointer := value.Addr().Interface()
	visit(path, pointer)
	if entries, ok := pointer.(table); ok {
		for _, key := range entries.Keys() {
			walk(join(path, key), entries.entry(key), visit)
		}
	} else if value.Kind() == reflect.Struct {
		for _, field := range fieldsOf(value.Type()) {
			walk(join(path, field.key), value.FieldByIndex(field.index), visit)
		}
	} else if value.Kind() == reflect.Slice {
		for i := range value.Len() {
			walk(path, value.Index(i), visit)
		}
	}
}
