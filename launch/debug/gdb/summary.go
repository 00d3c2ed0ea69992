package gdb

import (
	"strconv"
	"strings"
)

// extent bounds how much of a value is written.
type extent struct{ parts, characters int }

var (
	// brief is for a value in a list, and full for one that was asked for. gdb prints 200 elements too.
	brief = extent{parts: 12, characters: 200}
	full  = extent{parts: 200, characters: 4000}
)

// summarize gives arrays and structures the start of their contents as a value, in place of [3] or {...}.
func (d *Debugger) summarize(nodes []*node) {
	for _, n := range nodes {
		d.summarizeWithin(n, brief.characters)
	}
}

func (d *Debugger) summarizeWithin(n *node, characters int) {
	if n.Expression == "" || n.Value != "{...}" && !strings.HasPrefix(n.Value, "[") {
		return
	}
	restore := d.changeSetting("print elements", strconv.Itoa(brief.parts))
	// A value that cannot be read keeps what stands for it.
	_ = d.write(n, extent{brief.parts, characters})
	restore()
}

func shorten(value string) string {
	if letters := []rune(value); len(letters) > brief.characters {
		return string(letters[:brief.characters]) + "..."
	}
	return value
}

// write sets the value of a node. gdb cannot print one that is too large to read whole. For a derived type it gives
// addresses in place of strings and targets, and version 13 breaks off at the first large component.
func (d *Debugger) write(n *node, limit extent) error {
	if n.isDerived() && n.parts {
		d.compose(n, limit)
		return nil
	}
	value, err := d.print(n.at, n.Expression)
	switch {
	case err == nil:
		n.show(value)
		if limit != full {
			n.Value = shorten(value)
		}
	case needsParts(err) && n.parts:
		d.compose(n, limit)
	default:
		return err
	}
	return nil
}

// compose sets the value of a node from those of its first parts. Each level takes some of the characters, so that a
// ring of pointers ends.
func (d *Debugger) compose(n *node, limit extent) {
	var written []string
	for part := range d.eachPart(n) {
		if len(written) == limit.parts || limit.characters <= 0 {
			written = append(written, "...")
			break
		}
		label := ""
		if n.Indexed == 0 {
			label = part.Name + " = "
		}
		limit.characters -= len(label) + len("(, )")
		d.summarizeWithin(part, min(limit.characters, brief.characters))
		limit.characters -= len(part.Value)
		written = append(written, label+part.Value)
	}
	n.Value = "{" + strings.Join(written, ", ") + "}"
	if d.isFortran(n.at) {
		n.Value = "(" + strings.Join(written, ", ") + ")"
	}
}

// eachPart yields the parts of a node, and asks gdb for only a few more than are taken.
func (d *Debugger) eachPart(n *node) func(yield func(*node) bool) {
	return func(yield func(*node) bool) {
		for start, count := 0, brief.parts+1; ; start += count {
			parts, _ := d.partsOf(n, start, count)
			for _, part := range parts {
				if !yield(part) {
					return
				}
			}
			if len(parts) < count {
				return
			}
		}
	}
}
