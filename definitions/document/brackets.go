package document

import (
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/BurntSushi/toml"
)

// bracketed is the source of a list or of an inline table, taken apart so that it can be changed item by item.
type bracketed struct {
	items []item
	// tail is what stands between the last item and the closing bracket.
	tail          string
	trailingComma bool
}

// item is a value, or a key with its value. before has the lines above it and its indentation, and after the rest of
// its own line, without the comma.
type item struct{ before, text, after string }

// tokenEnd returns the offset past the string, the comment or else the single character at start.
func tokenEnd(text string, start int) int {
	switch text[start] {
	case '"', '\'':
		return stringEnd(text, start)
	case '#':
		comment, _, _ := strings.Cut(text[start:], "\n")
		return start + len(comment)
	}
	return start + 1
}

// commentLines returns the comments in some TOML, each on a line of its own.
func commentLines(text, indent string) string {
	var lines strings.Builder
	for i := 0; i < len(text); i = tokenEnd(text, i) {
		if text[i] == '#' {
			lines.WriteString(indent + text[i:tokenEnd(text, i)] + "\n")
		}
	}
	return lines.String()
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// splitBracketed takes apart a valid list or inline table.
func splitBracketed(source string) (b bracketed) {
	inner := source[1 : len(source)-1]
	var gap strings.Builder
	// endGap leaves the rest of the last item's line with that item, and returns what is left.
	endGap := func() string {
		text := gap.String()
		gap.Reset()
		lineEnd := strings.IndexByte(text, '\n')
		if lineEnd < 0 || len(b.items) == 0 {
			return text
		}
		b.items[len(b.items)-1].after = text[:lineEnd]
		return text[lineEnd:]
	}
	start, depth := -1, 0
	for i := 0; i < len(inner); i = tokenEnd(inner, i) {
		token := inner[i:tokenEnd(inner, i)]
		switch {
		case strings.ContainsAny(token[:1], " \t\n#"):
			gap.WriteString(token)
			continue
		case token == "," && depth == 0:
			start, b.trailingComma = -1, true
			continue
		case token == "[" || token == "{":
			depth++
		case token == "]" || token == "}":
			depth--
		}
		if start < 0 {
			start, b.trailingComma = i, false
			before := endGap()
			b.items = append(b.items, item{before: before})
		}
		gap.Reset()
		b.items[len(b.items)-1].text = inner[start : i+len(token)]
	}
	b.tail = endGap()
	return b
}

// lineStart returns a line break with the indentation of the items, or "" if they all stand on one line.
func (b *bracketed) lineStart() string {
	for _, item := range slices.Backward(b.items) {
		if i := strings.LastIndexByte(item.before, '\n'); i >= 0 {
			return item.before[i:]
		}
	}
	if i := strings.LastIndexByte(b.tail, '\n'); i >= 0 {
		return b.tail[i:] + "  "
	}
	return ""
}

// change is what one item is to become. from is the place of the item whose comments it takes, or -1.
type change struct {
	from int
	text string
}

// join returns what stands between the brackets after some changes. The comments of an item that goes stay behind.
func (b *bracketed) join(changes []change) string {
	var out strings.Builder
	lineStart, inComment := b.lineStart(), false
	// space writes what precedes an item or the bracket, neither of which may land in a comment.
	space := func(text string) {
		if inComment && !strings.HasPrefix(text, "\n") {
			text = lineStart + strings.TrimLeft(text, " \t")
		}
		out.WriteString(text)
	}
	stays := map[int]bool{}
	for _, c := range changes {
		stays[c.from] = true
	}
	passed := 0
	leaveComments := func(upTo int) {
		for ; passed < upTo; passed++ {
			if stays[passed] {
				continue
			}
			gone := b.items[passed]
			for line := range strings.Lines(commentLines(gone.before+gone.text+gone.after, "")) {
				out.WriteString(lineStart + strings.TrimSuffix(line, "\n"))
				inComment = true
			}
		}
	}
	for i, c := range changes {
		own := item{before: lineStart}
		if c.from >= 0 {
			leaveComments(c.from)
			own = b.items[c.from]
		}
		switch {
		case strings.Contains(own.before, "\n"):
		case i == 0 && !strings.Contains(b.items[0].before, "\n"):
			own.before = b.items[0].before
		case c.from <= 0:
			own.before = " "
		}
		space(own.before)
		out.WriteString(c.text)
		if i < len(changes)-1 || b.trailingComma {
			out.WriteString(",")
		}
		out.WriteString(own.after)
		inComment = strings.Contains(own.after, "#")
	}
	leaveComments(len(b.items))
	space(b.tail)
	return out.String()
}

// revalue returns the source of a value once that has changed. displaced is the parts of the old source that are gone,
// for the sake of their comments.
func (e *editor) revalue(source string, old, wanted any) (rewritten, displaced string) {
	if reflect.DeepEqual(old, wanted) {
		return source, ""
	}
	if text, isText := wanted.(string); isText && suitsBlock(source, text) {
		return "'''\n" + text + "'''", ""
	}
	if !strings.ContainsAny(source[:1], "[{") {
		return e.inline(wanted), ""
	}
	parts := splitBracketed(source)
	var changes []change
	switch typed := wanted.(type) {
	case []any:
		if oldItems, wasList := old.([]any); wasList {
			changes, displaced = e.changeList(parts.items, oldItems, typed)
		}
	case map[string]any:
		if oldEntries, wasTable := old.(map[string]any); wasTable {
			changes, displaced = e.changeTable(parts.items, oldEntries, typed)
		}
	}
	// An item that goes may have comments within, and no line for them to stay on.
	if len(changes) == 0 || len(parts.items) == 0 || (parts.lineStart() == "" && commentLines(source, "") != "") {
		return e.inline(wanted), source
	}
	return source[:1] + parts.join(changes) + source[len(source)-1:], displaced
}

// suitsBlock reports whether a text that was written on several lines can be so again, without escapes.
func suitsBlock(source, text string) bool {
	needsEscape := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	return (strings.HasPrefix(source, "'''") || strings.HasPrefix(source, `"""`)) && strings.Contains(text, "\n") &&
		!strings.Contains(text+"'", "'''") && !strings.ContainsFunc(text, needsEscape)
}

// changeList finds each wanted item among the old ones. One that is not there takes the place of an item that goes.
func (e *editor) changeList(items []item, old, wanted []any) (changes []change, displaced string) {
	places := map[string][]int{}
	for place, value := range old {
		places[e.inline(value)] = append(places[e.inline(value)], place)
	}
	taken := make([]bool, len(old))
	for _, value := range wanted {
		c := change{from: -1, text: e.inline(value)}
		if equal := places[c.text]; len(equal) > 0 {
			c.from, places[c.text] = equal[0], equal[1:]
			taken[c.from] = true
		}
		changes = append(changes, c)
	}
	next := 0
	for i := range changes {
		c := &changes[i]
		if c.from < 0 && next < len(old) && !taken[next] {
			c.from, taken[next] = next, true
		}
		if c.from >= 0 {
			var gone string
			c.text, gone = e.revalue(items[c.from].text, old[c.from], wanted[i])
			displaced, next = displaced+gone+"\n", c.from+1
		}
	}
	return changes, displaced
}

// changeTable keeps the entries in their order, and adds new ones at the end. It gives up at a dotted key.
func (e *editor) changeTable(items []item, old, wanted map[string]any) (changes []change, displaced string) {
	for place, entry := range items {
		equals := 0
		for entry.text[equals] != '=' {
			equals = tokenEnd(entry.text, equals)
		}
		key := keyOf(entry.text[:equals] + "=0")
		if len(key) != 1 {
			return nil, ""
		}
		if value, stays := wanted[key[0]]; stays {
			source := strings.TrimLeft(entry.text[equals+1:], " \t")
			rewritten, gone := e.revalue(source, old[key[0]], value)
			changes = append(changes, change{place, strings.TrimSuffix(entry.text, source) + rewritten})
			displaced += gone + "\n"
		}
	}
	for _, key := range e.sorted(wanted) {
		if _, had := old[key]; !had {
			changes = append(changes, change{-1, toml.Key{key}.String() + " = " + e.inline(wanted[key])})
		}
	}
	return changes, displaced
}
