// Package document reads what users write, in JSON or TOML, into Go types. One
// strict decoder serves requests, definitions, manager files and saved launches,
// so they spell keys alike and report all their mistakes at once.
//
// The stock decoders will not do: they stop at the first mistake, pick either
// of "name" and "Name", and drop some values of the wrong shape.
package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"slipway/definitions/fault"
)

// Decoder is a type that reads itself from a string, int64, float64, bool,
// []any or map[string]any.
type Decoder interface {
	Decode(value any) error
}

// Enum is a string type with a fixed set of values, matched in any letter case.
type Enum interface {
	Choices() []string
}

// DecodeJSON reads JSON into target, a pointer. Struct fields take their json
// tags as keys, and are required unless tagged omitempty or omitzero.
func DecodeJSON(data []byte, target any) fault.Problems {
	reader := json.NewDecoder(bytes.NewReader(data))
	reader.UseNumber()
	var value any
	if err := reader.Decode(&value); err != nil {
		return fault.Problems{{Message: "not JSON: " + err.Error()}}
	}
	if len(bytes.TrimSpace(data[reader.InputOffset():])) > 0 {
		return fault.Problems{{Message: "not JSON: there is more after the value"}}
	}
	return Decode(value, target)
}

// Decode is DecodeJSON for a value that is already parsed. What target already
// holds is kept where the value says nothing, table entry by table entry.
func Decode(value, target any) fault.Problems {
	d, into := decoder{}, reflect.ValueOf(target).Elem()
	if value == nil && into.Kind() == reflect.Struct {
		// Nothing at all lacks the required keys, as an empty table does.
		value = map[string]any{}
	}
	d.decode("", value, into)
	return d.problems
}

type decoder struct {
	// position orders keys as their file does. JSON has none.
	position map[string]int
	problems fault.Problems
	// open holds the structs that are being read, the outermost first.
	open []openTable
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func (d *decoder) decode(path string, value any, target reflect.Value) {
	if value == nil {
		return
	}
	if number, ok := value.(json.Number); ok {
		value = plain(number)
	}
	if target.Kind() == reflect.Pointer {
		if target.IsNil() {
			target.Set(reflect.New(target.Type().Elem()))
		}
		target = target.Elem()
	}
	switch custom := target.Addr().Interface().(type) {
	case Decoder:
		d.report(path, custom.Decode(plain(value)))
	case Enum:
		if choice, err := Choose(value, custom.Choices()); err != nil {
			d.problems.Add(path, "%v", err)
		} else {
			target.SetString(choice)
		}
	case table:
		d.eachEntry(path, value, func(key string, entry any) {
			d.decode(join(path, key), entry, custom.entry(key))
		})
	default:
		d.decodeKind(path, value, target)
	}
}

// report makes a problem of each error that errors.Join has gathered.
func (d *decoder) report(path string, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			d.report(path, each)
		}
	} else if err != nil {
		d.problems.Add(path, "%v", err)
	}
}

func (d *decoder) decodeKind(path string, value any, target reflect.Value) {
	switch target.Kind() {
	case reflect.Struct:
		d.decodeStruct(path, value, target)
	case reflect.Map:
		if target.IsNil() {
			target.Set(reflect.MakeMap(target.Type()))
		}
		d.eachEntry(path, value, func(key string, entry any) {
			if entry != nil {
				item := reflect.New(target.Type().Elem()).Elem()
				d.decode(join(path, key), entry, item)
				target.SetMapIndex(reflect.ValueOf(key), item)
			}
		})
	case reflect.Slice:
		items, _ := expect[[]any](d, path, value, "a list")
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			place := fmt.Sprintf("%s[%d]", path, i)
			if item == nil {
				d.problems.Add(place, "a list cannot hold null")
			}
			d.decode(place, item, target.Index(i))
		}
	case reflect.String:
		text, _ := expect[string](d, path, value, "text in quotes")
		target.SetString(text)
	case reflect.Bool:
		truth, _ := expect[bool](d, path, value, "true or false")
		target.SetBool(truth)
	case reflect.Int, reflect.Int64:
		number, _ := expect[int64](d, path, value, "a whole number")
		target.SetInt(number)
	case reflect.Float64:
		if whole, ok := value.(int64); ok {
			value = float64(whole)
		}
		number, _ := expect[float64](d, path, value, "a number")
		if math.IsNaN(number) || math.IsInf(number, 0) {
			d.report(path, Mismatch("a finite number", value))
		}
		target.SetFloat(number)
	default:
		target.Set(reflect.ValueOf(plain(value)))
	}
}

func (d *decoder) decodeStruct(path string, value any, target reflect.Value) {
	fields := fieldsOf(target.Type())
	d.open = append(d.open, openTable{path, target.Type()})
	defer func() { d.open = d.open[:len(d.open)-1] }()
	seen := map[string]string{}
	isTable := d.eachEntry(path, value, func(key string, entry any) {
		field, known := fields.find(key)
		switch earlier, twice := seen[field.key]; {
		case !known:
			d.problems.Add(join(path, key), "unknown key%s", d.suggest(key))
		case twice:
			d.problems.Add(join(path, key), "%q and %q are the same key; keep one", earlier, key)
		case entry != nil:
			seen[field.key] = key
			d.decode(join(path, key), entry, target.FieldByIndex(field.index))
		}
	})
	for _, field := range fields {
		if isTable && field.required && seen[field.key] == "" {
			d.problems.Add(join(path, field.key), "is required")
		}
	}
}

func (d *decoder) eachEntry(path string, value any, visit func(key string, entry any)) bool {
	entries, ok := expect[map[string]any](d, path, value, "a table of keys and values")
	keys := slices.Sorted(maps.Keys(entries))
	if d.position != nil {
		slices.SortStableFunc(keys,
			func(a, b string) int { return d.position[join(path, a)] - d.position[join(path, b)] })
	}
	for _, key := range keys {
		visit(key, entries[key])
	}
	return ok
}

func expect[T any](d *decoder, path string, value any, wanted string) (T, bool) {
	typed, ok := value.(T)
	if !ok {
		d.problems.Add(path, "%v", Mismatch(wanted, value))
	}
	return typed, ok
}

// plain gives JSON and TOML values the same Go types.
func plain(value any) any {
	switch typed := value.(type) {
	case json.Number:
		if whole, err := typed.Int64(); err == nil {
			return whole
		}
		number, _ := typed.Float64()
		if number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			return int64(number)
		}
		return number
	case []map[string]any:
		items := make([]any, len(typed))
		for i, item := range typed {
			items[i] = plain(item)
		}
		return items
	case []any:
		for i, item := range typed {
			typed[i] = plain(item)
		}
	case map[string]any:
		for key, item := range typed {
			typed[key] = plain(item)
		}
	}
	return value
}

// Mismatch describes a value of the wrong type.
func Mismatch(wanted string, value any) error {
	var found string
	switch typed := value.(type) {
	case string:
		found = fmt.Sprintf("the text %.40q", typed)
	case []any:
		found = "a list"
	case map[string]any:
		found = "a table"
	case time.Time:
		found = "a date or time without quotes"
	default:
		found = fmt.Sprint(value)
	}
	return fmt.Errorf("must be %s, not %s", wanted, found)
}

// Choose returns the choice that value spells, in any letter case. An exact
// match wins, since some tools tell "c" from "C".
func Choose(value any, choices []string) (string, error) {
	text, _ := value.(string)
	if slices.Contains(choices, text) {
		return text, nil
	}
	for _, choice := range choices {
		if strings.EqualFold(choice, text) {
			return choice, nil
		}
	}
	return "", Mismatch("one of "+strings.Join(choices, ", "), value)
}
