package document

import (
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// maxDepth bounds nesting, for which the TOML library's time is quadratic.
const maxDepth = 32

// statement is a table header or a key with its value, as offsets in the text.
// The TOML library tells no positions, and errors and edits both need them.
type statement struct {
	line int
	// start is the start of the first line, and end is past the last newline.
	start, end int
	// equals is where the = stands, or 0 in a header.
	equals int
	// stop is past the last character that is neither space nor comment.
	stop int
}

// splitStatements scans text, which need not be valid. tooDeep is the line, if
// any, at which nesting passes maxDepth.
func splitStatements(text string) (statements []statement, tooDeep int) {
	line, depth, dots := 1, 0, 0
	current := statement{line: 1}
	for i := 0; i <= len(text); i++ {
		if i == len(text) || (text[i] == '\n' && depth <= 0) {
			current.end = min(i+1, len(text))
			if current.stop > 0 {
				statements = append(statements, current)
			}
			line, depth, dots = line+1, 0, 0
			current = statement{line: line, start: i + 1}
			continue
		}
		switch text[i] {
		case '\n':
			line++
			continue
		case ' ', '\t':
			continue
		case '#':
			for i+1 < len(text) && text[i+1] != '\n' {
				i++
			}
			continue
		case '"', '\'':
			end := stringEnd(text, i)
			line += strings.Count(text[i:end], "\n")
			i = end - 1
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '.':
			dots++
		case ',':
			dots = 0
		case '=':
			if current.equals == 0 && depth == 0 {
				current.equals = i
			}
		}
		if depth+dots > maxDepth {
			return nil, line
		}
		current.stop = i + 1
	}
	return statements, 0
}

// stringEnd returns the offset past the string that opens at start.
func stringEnd(text string, start int) int {
	quote := text[start : start+1]
	closing := quote
	if strings.HasPrefix(text[start:], quote+quote+quote) {
		closing = quote + quote + quote
	}
	for i := start + len(closing); i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote == `"`:
			i++
		case text[i] == '\n' && closing == quote:
			return i
		case strings.HasPrefix(text[i:], closing):
			// A multi-line string may end in quotes of its own.
			for closing != quote && strings.HasPrefix(text[i+1:], closing) {
				i++
			}
			return i + len(closing)
		}
	}
	return len(text)
}

// placedStatement is a statement with the full key that it defines.
type placedStatement struct {
	statement
	path []string
	// table is the key of the header that the statement stands under.
	table []string
	// inArray marks a [[header]] and the keys under it.
	inArray bool
}

func (s statement) isHeader() bool { return s.equals == 0 }

func (f *File) placed() []placedStatement {
	var all []placedStatement
	var header placedStatement
	for _, s := range f.statements {
		if s.isHeader() {
			source := strings.TrimSpace(f.text[s.start:s.stop])
			path := keyOf(source)
			header = placedStatement{statement: s, path: path, table: path, inArray: strings.HasPrefix(source, "[[")}
			all = append(all, header)
			continue
		}
		path := slices.Concat(header.path, keyOf(f.text[s.start:s.equals]+"=0"))
		all = append(all, placedStatement{statement: s, path: path, table: header.path, inArray: header.inArray})
	}
	return all
}

// keyOf returns the key of one valid statement.
func keyOf(source string) []string {
	meta, err := toml.Decode(source, new(map[string]any))
	if keys := meta.Keys(); err == nil && len(keys) > 0 {
		return keys[len(keys)-1]
	}
	return nil
}
