package document

import (
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Rename returns the TOML in data with another name for the table at path. Nothing else changes.
func Rename(name string, data []byte, path []string, newKey string) ([]byte, error) {
	last := len(path) - 1
	move := func(siblings map[string]any) {
		siblings[newKey] = siblings[path[last]]
		delete(siblings, path[last])
	}
	return editStatements(name, data, path, move, func(text string, s placedStatement) string {
		from, to, outer := s.start, s.equals, len(s.table)
		if s.isHeader() {
			to, outer = s.stop, 0
		}
		if outer > last {
			return text[s.start:s.end]
		}
		key := slices.Clone(s.path)
		key[last] = newKey
		from = to - len(strings.TrimLeft(text[from:to], "[ \t"))
		to = from + len(strings.TrimRight(text[from:to], "] \t"))
		return text[s.start:from] + toml.Key(key[outer:]).String() + text[to:s.end]
	})
}

// Delete returns the TOML in data without the table at path. A comment that has a line of its own stays, since it may
// be about something else.
func Delete(name string, data []byte, path []string) ([]byte, error) {
	remove := func(siblings map[string]any) { delete(siblings, path[len(path)-1]) }
	return editStatements(name, data, path, remove, func(string, placedStatement) string { return "" })
}

// editStatements rewrites the statements at and below path. change does the same to the table that holds path, and so
// says what the result must be.
func editStatements(
	name string, data []byte, path []string,
	change func(siblings map[string]any), rewrite func(text string, s placedStatement) string,
) ([]byte, error) {
	file, err := Parse(name, data)
	if err != nil {
		return nil, err
	}
	spelled, ok := spelledIn(file.Values, path)
	if !ok || lookup(file.Values, spelled) == nil {
		return nil, cannotEdit(name, path)
	}
	parent := spelled[:len(spelled)-1]
	siblings := maps.Clone(lookup(file.Values, parent).(map[string]any))
	change(siblings)
	wanted := with(file.Values, parent, siblings)

	var text strings.Builder
	offset, removed, parentStays := 0, false, false
	// between copies blank lines and comments, but leaves no double gap where statements have gone.
	between := func(lines string) {
		if removed && (text.Len() == 0 || strings.HasSuffix(text.String(), "\n\n")) {
			lines = strings.TrimLeft(lines, "\n")
		}
		text.WriteString(lines)
	}
	for _, s := range file.placed() {
		between(file.text[offset:s.start])
		source := file.text[s.start:s.end]
		if hasPrefix(s.path, spelled) {
			source = rewrite(file.text, s)
		}
		text.WriteString(source)
		offset, removed = s.end, source == ""
		parentStays = parentStays || (!removed && hasPrefix(s.path, parent))
	}
	between(file.text[offset:])
	edited := text.String()
	if removed && strings.HasSuffix(edited, "\n\n") {
		edited = strings.TrimRight(edited, "\n") + "\n"
	}
	if !parentStays && len(parent) == 1 {
		delete(wanted, parent[0])
	}
	return finishEdit(name, data, path, edited, wanted)
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}
