package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"slipway/definitions/fault"
)

// Set returns the TOML in data with the table at path replaced by value, a struct with json tags. Only the values
// that differ are rewritten, so comments, order, spelling, line ends and the encoding stay as they were.
func Set(name string, data []byte, path []string, value any) ([]byte, error) {
	file, err := Parse(name, data)
	if err != nil {
		return nil, err
	}
	replacement, order, err := tableOf(value)
	if err != nil {
		return nil, err
	}
	spelled, ok := spelledIn(file.Values, path)
	if !ok {
		return nil, cannotEdit(name, path)
	}
	replacement = keepSpelling(lookup(file.Values, spelled), value, replacement)
	e := editor{file: file, target: spelled, wanted: with(file.Values, spelled, replacement), order: order}
	return finishEdit(name, data, path, e.rewrite(), e.wanted)
}

// tableOf returns a value as JSON has it, and the order of its keys.
func tableOf(value any) (entries map[string]any, order map[string]int, _ error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, nil, err
	}
	entries = map[string]any{}
	err = DecodeJSON(encoded, &entries).Err()
	return entries, keyOrder(encoded), err
}

func cannotEdit(name string, path []string) error {
	return fault.New(fault.Conflict, "%s is laid out in a way that cannot be edited safely at %s; change it by hand",
		name, toml.Key(path))
}

// finishEdit encodes the new text of a file like its original. It reads the result back, so that no layout can cost
// the user a setting.
func finishEdit(name string, original []byte, path []string, text string, wanted map[string]any) ([]byte, error) {
	edited := encodeLike(original, text)
	check, err := Parse(name, edited)
	if fault.Is(err, fault.Limit) {
		return nil, err
	}
	if err != nil || (len(check.Values)+len(wanted) > 0 && !reflect.DeepEqual(check.Values, wanted)) {
		return nil, cannotEdit(name, path)
	}
	return edited, nil
}

// encodeLike undoes Text.
func encodeLike(original []byte, text string) []byte {
	if strings.Contains(asUTF8(original), "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	for mark, marked := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(original, []byte(mark)) {
			// These encode every character.
			text, _ = marked.NewEncoder().String(text)
		}
	}
	return []byte(text)
}

// spelledIn returns path with the tables above its last key in the file's own
// letter case. It fails if one of them is no table, and would be overwritten.
func spelledIn(values map[string]any, path []string) (spelled []string, ok bool) {
	spelled = slices.Clone(path)
	for depth := range len(path) - 1 {
		key, err := Choose(path[depth], slices.Sorted(maps.Keys(values)))
		if err != nil {
			break
		}
		spelled[depth] = key
		values, ok = values[key].(map[string]any)
		if !ok {
			return nil, false
		}
	}
	return spelled, true
}

type editor struct {
	file   *File
	target []string
	wanted map[string]any
	// order ranks key names as the value's struct lists them.
	order map[string]int
	// pieces is the new text: what precedes each statement, then the statement.
	pieces []string
	// written holds the keys that a statement defines, with all below them.
	written map[string]bool
	// tables maps the root, and each table that has a header, to its last piece.
	tables map[string]int
	// dotted is whether a dotted key defines the target, which then can have no header.
	dotted bool
}

func (e *editor) rewrite() string {
	e.written, e.tables = map[string]bool{}, map[string]int{"": 0}
	text, offset := e.file.text, 0
	for _, s := range e.file.placed() {
		e.pieces = append(e.pieces, text[offset:s.start], e.edit(s))
		offset = s.end
		if _, kept := e.tables[toml.Key(s.table).String()]; kept {
			e.tables[toml.Key(s.table).String()] = len(e.pieces) - 1
		}
	}
	e.pieces = append(e.pieces, text[offset:])
	e.addMissing(e.target, lookup(e.wanted, e.target))
	return strings.Join(e.pieces, "")
}

// edit returns what stands in the place of one statement.
func (e *editor) edit(s placedStatement) string {
	text := e.file.text
	source, comment := text[s.start:s.end], text[s.stop:s.end]
	shared := min(len(s.path), len(e.target))
	if !slices.Equal(s.path[:shared], e.target[:shared]) {
		return source
	}
	// An array of tables spans many statements, which stand or fall together.
	for depth := range s.path {
		list, isList := lookup(e.wanted, s.path[:depth+1]).([]any)
		if key := toml.Key(s.path[:depth+1]).String(); isList && len(s.table) > depth &&
			(e.written[key] || reflect.DeepEqual(list, lookup(e.file.Values, s.path[:depth+1]))) {
			e.written[key] = true
			return source
		}
	}
	value := lookup(e.wanted, s.path)
	_, isTable := value.(map[string]any)
	switch {
	case value == nil, s.inArray, s.isHeader() && !isTable:
		return commentLines(source, "")
	case s.isHeader():
		e.tables[toml.Key(s.path).String()] = 0
		return source
	}
	e.written[toml.Key(s.path).String()] = true
	e.dotted = e.dotted || len(s.table) < len(e.target)
	old := strings.TrimLeft(text[s.equals+1:s.stop], " \t")
	rewritten, displaced := e.revalue(old, lookup(e.file.Values, s.path), value)
	return commentLines(displaced, indentOf(source)) + text[s.start:s.stop-len(old)] + rewritten + comment
}

// addMissing writes the keys at and below path that no statement defines.
func (e *editor) addMissing(path []string, value any) {
	for depth := range path {
		if e.written[toml.Key(path[:depth+1]).String()] {
			return
		}
	}
	entries, isTable := value.(map[string]any)
	_, hasHeader := e.tables[toml.Key(path).String()]
	isNew := lookup(e.file.Values, path) == nil
	switch {
	case len(path) == len(e.target) && !hasHeader && !e.dotted:
		e.addHeader(path)
	case isTable && !isNew && (hasHeader || len(entries) > 0):
	default:
		e.addKey(path, value)
		return
	}
	for _, key := range e.sorted(entries) {
		e.addMissing(append(slices.Clip(path), key), entries[key])
	}
}

func (e *editor) addHeader(path []string) {
	if before := strings.Join(e.pieces, ""); before == "" {
		e.pieces = append(e.pieces, "["+toml.Key(path).String()+"]\n")
	} else {
		gap := strings.Repeat("\n", max(0, 2-(len(before)-len(strings.TrimRight(before, "\n")))))
		e.pieces = append(e.pieces, gap+"["+toml.Key(path).String()+"]\n")
	}
	e.tables[toml.Key(path).String()] = len(e.pieces) - 1
}

// addKey appends a key to the nearest table above it that has a header.
func (e *editor) addKey(path []string, value any) {
	for depth := len(path) - 1; depth >= 0; depth-- {
		piece, found := e.tables[toml.Key(path[:depth]).String()]
		if !found {
			continue
		}
		if e.pieces[piece] != "" && !strings.HasSuffix(e.pieces[piece], "\n") {
			e.pieces[piece] += "\n"
		}
		e.pieces[piece] += toml.Key(path[depth:]).String() + " = " + e.inline(value) + "\n"
		return
	}
}

func (e *editor) inline(value any) string {
	var parts []string
	switch typed := value.(type) {
	case map[string]any:
		for _, key := range e.sorted(typed) {
			parts = append(parts, toml.Key{key}.String()+" = "+e.inline(typed[key]))
		}
		if len(parts) == 0 {
			return "{}"
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	case []any:
		for _, item := range typed {
			parts = append(parts, e.inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	// A scalar that cannot be written fails the check in Set.
	line, _ := toml.Marshal(map[string]any{"v": value})
	return strings.TrimSuffix(strings.TrimPrefix(string(line), "v = "), "\n")
}

func (e *editor) sorted(entries map[string]any) []string {
	keys := slices.Sorted(maps.Keys(entries))
	slices.SortStableFunc(keys, func(a, b string) int { return e.order[a] - e.order[b] })
	return keys
}

// keyOrder ranks the strings of a JSON text by their first appearance.
func keyOrder(encoded []byte) map[string]int {
	order := map[string]int{}
	reader := json.NewDecoder(bytes.NewReader(encoded))
	for token, err := reader.Token(); err == nil; token, err = reader.Token() {
		if text := fmt.Sprint(token); order[text] == 0 {
			order[text] = len(order) + 1
		}
	}
	return order
}

func lookup(value any, path []string) any {
	for _, key := range path {
		entries, _ := value.(map[string]any)
		value = entries[key]
	}
	return value
}

// with returns a copy of values in which path holds replacement.
func with(values map[string]any, path []string, replacement map[string]any) map[string]any {
	if len(path) == 0 {
		return replacement
	}
	copied := map[string]any{}
	maps.Copy(copied, values)
	below, _ := values[path[0]].(map[string]any)
	copied[path[0]] = with(below, path[1:], replacement)
	return copied
}
