package parser

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"slipway/definitions/document"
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

func (r *reader) passOver(line string) {
	if line = strings.TrimSpace(line); line != "" && len(r.unread) < maxUnread {
		r.unread = append(r.unread, line)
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

func (r *reader) setGroups(pattern document.Pattern, match []string) {
	for i, name := range pattern.SubexpNames() {
		if match[i] != "" {
			r.set(name, match[i])
		}
	}
}

func (r *reader) finish() error {
	keep, err := r.parser.translate(r.raw)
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
	matches := r.parser.Pattern.FindAllStringSubmatch(whole, -1)
	for _, match := range matches {
		r.setGroups(r.parser.Pattern, match)
		if err := r.finish(); err != nil {
			return err
		}
	}
	if len(matches) == 0 {
		for line := range strings.Lines(whole) {
			r.passOver(line)
		}
	}
	return nil
}

func (r *reader) row(line string) error {
	columns := r.parser.Columns
	var cells []string
	if r.parser.Delimiter != "" {
		cells = strings.SplitN(line, r.parser.Delimiter, len(columns))
	} else if cells = strings.Fields(line); len(cells) > len(columns) {
		cells[len(columns)-1] = strings.Join(cells[len(columns)-1:], " ")
	}
	if len(cells) < len(columns) || strings.TrimSpace(line) == "" || (r.parser.Pattern.Regexp != nil && !r.parser.Pattern.MatchString(line)) {
		r.passOver(line)
		return nil
	}
	for i, key := range columns {
		r.set(key, cells[i])
	}
	return r.finish()
}

func (r *reader) blocks(output io.Reader) error {
	var block []string
	err := r.eachLine(output, func(line string) error {
		switch {
		case len(block) > 0 && r.parser.Wrap.Matches(line):
			block[len(block)-1] += line[r.parser.Wrap.FindStringIndex(line)[1]:]
		case r.parser.Start.MatchString(line):
			err := r.block(block)
			block = append(block[:0], line)
			return err
		case len(block) > 0:
			block = append(block, line)
		default:
			r.passOver(line)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.block(block)
}

func (r *reader) block(lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	if match := r.parser.Start.FindStringSubmatch(lines[0]); match != nil {
		r.setGroups(r.parser.Start, match)
	}
	r.raw["text"] = strings.Join(lines, "\n")
	for _, line := range lines {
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

func (r *reader) json(output io.Reader) error {
	whole, err := r.all(output)
	if err != nil {
		return err
	}
	// Chatter may precede the document, which starts a line.
	for whole != "" && !strings.HasPrefix(strings.TrimLeft(whole, " \t"), "{") && !strings.HasPrefix(whole, "[") {
		var line string
		line, whole, _ = strings.Cut(whole, "\n")
		r.passOver(line)
	}
	if whole == "" {
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(whole))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return fmt.Errorf("the output is not JSON: %w", err)
	}
	for key := range strings.FieldsFuncSeq(r.parser.Path, func(c rune) bool { return c == '.' }) {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	items, _ := value.([]any)
	object, _ := value.(map[string]any)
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
		r.raw[key] = document.Anys(distinct(typed))
	default:
		r.set(key, strings.ReplaceAll(text(value), "\x00", ""))
	}
}
