package mi

import (
	"slices"
	"strconv"
	"strings"
)

// Line returns a line that Parse reads as this record. It writes every list as a tuple.
func (r Record) Line() string {
	var b strings.Builder
	if r.Token != 0 {
		b.WriteString(strconv.Itoa(r.Token))
	}
	b.WriteByte(byte(r.Kind))
	if r.IsStream() {
		b.WriteString(Quote(r.Text))
	}
	b.WriteString(r.Class)
	for _, part := range r.Parts {
		b.WriteByte(',')
		part.format(&b)
	}
	b.WriteByte('\n')
	return b.String()
}

// IsStream reports whether a record has only Text.
func (r Record) IsStream() bool { return r.Kind == Console || r.Kind == Target || r.Kind == Log }

func (v Value) format(b *strings.Builder) {
	if v.Name != "" {
		b.WriteString(v.Name + "=")
	}
	if len(v.Parts) == 0 {
		b.WriteString(Quote(v.Text))
		return
	}
	separator := byte('{')
	for _, part := range v.Parts {
		b.WriteByte(separator)
		part.format(b)
		separator = ','
	}
	b.WriteByte('}')
}

// Without returns a copy that lacks the parts of these names.
func (v Value) Without(names ...string) Value {
	v.Parts = slices.DeleteFunc(slices.Clone(v.Parts), func(part Value) bool { return slices.Contains(names, part.Name) })
	return v
}

// With returns a copy in which the part of that name is a string.
func (v Value) With(name, text string) Value {
	v = v.Without(name)
	v.Parts = append(v.Parts, Value{Name: name, Text: text})
	return v
}

// Unquote undoes Quote. A word that is not in quotes stays as it is.
func Unquote(word string) string {
	if !strings.HasPrefix(word, `"`) {
		return word
	}
	p := parser{rest: word}
	return p.text()
}

// Words splits a command at the spaces that are not within quotes. The words keep their quotes.
func Words(command string) (words []string) {
	p := parser{rest: command}
	for p.rest != "" {
		before := p.rest
		switch {
		case p.take(' '):
			continue
		case strings.HasPrefix(p.rest, `"`):
			p.text()
		default:
			p.until(" ")
		}
		words = append(words, before[:len(before)-len(p.rest)])
	}
	return words
}

// Listed reports whether a word is one of a list of console commands, in which what follows a colon may be left off.
func Listed(list, word string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(entry string) bool {
		least, rest, _ := strings.Cut(entry, ":")
		return strings.HasPrefix(word, least) && strings.HasPrefix(least+rest, word)
	})
}
