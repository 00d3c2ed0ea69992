package parser

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"slipway/definitions/internal/template"
)

// maxLine allows for the host list of a job on every node of a large machine.
const maxLine = 64 << 20

// reader is the state of one Read. Rows and blocks are read as they stream by,
// since a large system prints more than should be held in memory.
type reader struct {
	parser *Parser
	emit   func(Record)
	raw    template.Data
	unread []string
	// strict makes an error of two cases that clash.
	strict bool
}

func (r *reader) read(output io.Reader) error {
	switch r.parser.Format {
	case "rows":
		return r.rows(output)
	case "blocks":
		return r.blocks(output)
	case "json":
		return r.json(output)
	}
	return r.matches(output)
}

func (r *reader) eachLine(output io.Reader, visit func(line string) error) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		line := strings.ReplaceAll(lines.Text(), "\x00", "")
		if !r.parser.Ignore.Matches(line) {
			if err := visit(line); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

func (r *reader) passOver(lines string) {
	for line := range strings.Lines(lines) {
		if line = strings.TrimSpace(line); line != "" && len(r.unread) < maxUnread {
			r.unread = append(r.unread, line)
		}
	}
}

// set keeps the first value of a key: later text may be the user's own, such as
// a variable with a newline in it that looks like another key.
func (r *reader) set(key, value string) {
	value = strings.TrimSpace(value)
	if _, taken := r.raw[key]; taken || key == "" {
		return
	}
	if value == "" || slices.Contains(r.parser.Empty, value) {
		r.raw[key] = nil
	} else {
		r.raw[key] = value
	}
}

func (r *reader) finish() error {
	keep, err := r.parser.translate(r.raw, r.strict)
	if keep {
		r.emit(newRecord(r.raw))
	}
	clear(r.raw)
	return err
}

func (r *reader) all(output io.Reader) (string, error) {
	var whole strings.Builder
	err := r.eachLine(output, func(line string) error {
		whole.WriteString(line + "\n")
		return nil
	})
	return whole.String(), err
}

func (r *reader) matches(output io.Reader) error {
	whole, err := r.all(output)
	if err != nil {
		return err
	}
	// next is the start of the first line that no match has touched.
	next := 0
	for _, span := range r.parser.Pattern.FindAllStringSubmatchIndex(whole, -1) {
		if span[0] == span[1] {
			continue
		}
		if lineStart := next + strings.LastIndex(whole[next:max(next, span[0])], "\n") + 1; lineStart > next {
			r.passOver(whole[next:lineStart])
		}
		if span[1] > next {
			next = span[1] + strings.Index(whole[span[1]-1:], "\n")
		}
		for i, name := range r.parser.Pattern.SubexpNames() {
			if from, to := span[2*i], span[2*i+1]; from < to {
				r.set(name, whole[from:to])
			}
		}
		if err := r.finish(); err != nil {
			return err
		}
	}
	r.passOver(whole[next:])
	return nil
}

// splitAtSpaces is strings.SplitN for runs of white space.
func splitAtSpaces(line string, most int) []string {
	var cells []string
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		end := strings.IndexFunc(line, unicode.IsSpace)
		if end < 0 || len(cells) == most-1 {
			end = len(line)
		}
		cells, line = append(cells, line[:end]), line[end:]
	}
	return cells
}

func (r *reader) rows(output io.Reader) error {
	// A row is whole only once the next has begun.
	var pending string
	err := r.eachLine(output, func(line string) error {
		if pending != "" && r.parser.Wrap.Matches(line) {
			pending += line[r.parser.Wrap.FindStringIndex(line)[1]:]
			return nil
		}
		if r.isCutShort(pending) && !r.parser.Start.Matches(line) {
			pending += "\n" + line
			return nil
		}
		whole := pending
		pending = line
		return r.row(whole)
	})
	if err != nil {
		return err
	}
	return r.row(pending)
}

// isCutShort reports whether text starts a row but lacks columns, as it does if a cell holds a line break.
func (r *reader) isCutShort(text string) bool {
	return r.parser.Start.Matches(text) && len(r.cells(text)) < len(r.parser.Columns)
}

func (r *reader) cells(line string) []string {
	if r.parser.Delimiter != "" {
		return strings.SplitN(line, r.parser.Delimiter, len(r.parser.Columns))
	}
	return splitAtSpaces(line, len(r.parser.Columns))
}

func (r *reader) row(line string) error {
	body, trailer := r.cutTrailer(line)
	columns, cells := r.parser.Columns, r.cells(body)
	fitsPattern := r.parser.Pattern.Regexp == nil || r.parser.Pattern.MatchString(line)
	if len(cells) < len(columns) || strings.TrimSpace(line) == "" || !fitsPattern {
		r.passOver(line)
		return nil
	}
	for i, key := range columns {
		r.set(key, cells[i])
	}
	for i, group := range trailer {
		if group != "" {
			r.set(r.parser.Trailer.SubexpNames()[i], group)
		}
	}
	return r.finish()
}

// cutTrailer returns a line without its trailer, and the trailer's groups.
func (r *reader) cutTrailer(line string) (body string, groups []string) {
	if r.parser.Trailer.Regexp == nil {
		return line, nil
	}
	groups = r.parser.Trailer.FindStringSubmatch(line)
	if groups == nil {
		return line, nil
	}
	return line[:strings.LastIndex(line, groups[0])], groups
}

func (r *reader) blocks(output io.Reader) error {
	// Each line of the block follows a newline. A host list may wrap many thousand times.
	var block []byte
	err := r.eachLine(output, func(line string) (err error) {
		switch {
		case len(block) > 0 && r.parser.Wrap.Matches(line):
			block = append(block, line[r.parser.Wrap.FindStringIndex(line)[1]:]...)
			return nil
		case r.parser.Start.MatchString(line):
			err, block = r.block(block), block[:0]
		case len(block) == 0:
			r.passOver(line)
			return nil
		}
		block = append(append(block, '\n'), line...)
		return err
	})
	if err != nil {
		return err
	}
	return r.block(block)
}

func (r *reader) block(block []byte) error {
	if len(block) == 0 {
		return nil
	}
	whole := string(block[1:])
	first, _, _ := strings.Cut(whole, "\n")
	for i, group := range r.parser.Start.FindStringSubmatch(first) {
		if group != "" {
			r.set(r.parser.Start.SubexpNames()[i], group)
		}
	}
	r.raw["text"] = whole
	for line := range strings.SplitSeq(whole, "\n") {
		if r.parser.Pair.Regexp != nil {
			for _, pair := range r.parser.Pair.FindAllStringSubmatch(line, -1) {
				r.set(strings.TrimSpace(pair[1]), pair[2])
			}
		} else if key, value, found := strings.Cut(line, r.parser.Delimiter); found {
			r.set(strings.TrimSpace(key), value)
		}
	}
	return r.finish()
}

// jsonStart tells the first line of a document from chatter such as "[INFO] ...".
var jsonStart = regexp.MustCompile(`^\s*(\{|\[\s*($|[\[\]{"]))`)

func (r *reader) json(output io.Reader) error {
	rest, err := r.all(output)
	for err == nil && rest != "" {
		line, after, _ := strings.Cut(rest, "\n")
		if !jsonStart.MatchString(line) {
			r.passOver(line)
			rest = after
			continue
		}
		decoder := json.NewDecoder(strings.NewReader(rest))
		decoder.UseNumber()
		var value any
		if err := decoder.Decode(&value); err != nil {
			return fmt.Errorf("the output is not JSON: %w", err)
		}
		rest, err = rest[decoder.InputOffset():], r.document(value)
	}
	return err
}

// document reads the records at the path. PBS leaves the path out when it has no jobs.
func (r *reader) document(value any) error {
	for key := range strings.FieldsFuncSeq(r.parser.Path, func(c rune) bool { return c == '.' }) {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	items, _ := value.([]any)
	object, _ := value.(map[string]any)
	if value != nil && items == nil && object == nil {
		return fmt.Errorf("%s in the output is neither a list nor an object", r.parser.Path)
	}
	keys := slices.Sorted(maps.Keys(object))
	for _, key := range keys {
		items = append(items, object[key])
	}
	for i, item := range items {
		if keys != nil {
			r.set("key", keys[i])
		}
		r.flatten("", item)
		if err := r.finish(); err != nil {
			return err
		}
	}
	return nil
}

// flatten gives the members of nested objects dotted keys.
func (r *reader) flatten(key string, value any) {
	switch typed := value.(type) {
	case map[string]any:
		for name, member := range typed {
			r.flatten(strings.TrimPrefix(key+"."+name, "."), member)
		}
	case []any:
		var items []any
		for _, item := range typed {
			if word := strings.ReplaceAll(text(item), "\x00", ""); word != "" {
				items = append(items, word)
			}
		}
		r.raw[key] = items
	default:
		r.set(key, strings.ReplaceAll(text(value), "\x00", ""))
	}
}
