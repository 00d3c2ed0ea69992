package mi

import (
	"bufio"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	maxDepth = 64
	// maxLine is the length of the longest line that is read whole.
	maxLine = 32 << 20
)

// ReadLine returns the next line without its end. What is beyond maxLine is dropped.
func ReadLine(r *bufio.Reader) (string, error) {
	var line []byte
	for {
		piece, more, err := r.ReadLine()
		if err != nil {
			return "", err
		}
		line = append(line, piece[:min(len(piece), maxLine-len(line))]...)
		if !more {
			return string(line), nil
		}
	}
}

// Parse reads one line. A record that is broken further on still has its Token and Kind, so
// that the command it answers can be failed. A line that is no record has no Kind.
func Parse(line string) (Record, error) {
	rest := strings.TrimLeft(line, "0123456789")
	if rest == "" || !strings.Contains(`^*+=~@&`, rest[:1]) {
		return Record{}, errors.New("not a record")
	}
	record := Record{Kind: Kind(rest[0])}
	if token, err := strconv.Atoi(line[:len(line)-len(rest)]); err == nil {
		record.Token = token
	}
	p := parser{rest: rest[1:]}
	if record.IsStream() {
		record.Text = p.text()
	} else {
		record.Class = p.until(",")
		for p.take(',') {
			record.Parts = append(record.Parts, p.value(0))
		}
	}
	if p.rest != "" {
		p.fail("the end of the line")
	}
	return record, p.err
}

// parser has nothing left to read once it has failed, which ends every loop.
type parser struct {
	rest string
	err  error
}

func (p *parser) fail(expected string) {
	if p.err == nil {
		p.err = fmt.Errorf("expected %s at %.20q", expected, p.rest)
	}
	p.rest = ""
}

func (p *parser) take(c byte) bool {
	if p.rest == "" || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *parser) until(ends string) string {
	n := strings.IndexAny(p.rest, ends)
	if n < 0 {
		n = len(p.rest)
	}
	taken := p.rest[:n]
	p.rest = p.rest[n:]
	return taken
}

func (p *parser) value(depth int) Value {
	v := Value{Name: p.until(`="{}[],`)}
	switch {
	case v.Name != "" && !p.take('='):
		p.fail("=")
	case depth > maxDepth:
		p.fail("less nesting")
	case p.take('{'):
		v.Parts = p.parts('}', depth)
	case p.take('['):
		v.Parts = p.parts(']', depth)
	default:
		v.Text = p.text()
	}
	return v
}

func (p *parser) parts(end byte, depth int) []Value {
	if p.take(end) {
		return nil
	}
	parts := []Value{p.value(depth + 1)}
	for p.take(',') {
		parts = append(parts, p.value(depth+1))
	}
	if !p.take(end) {
		p.fail(string(end))
	}
	return parts
}

func (p *parser) text() string {
	if !p.take('"') {
		p.fail("a string")
	}
	plain := p.until(`"\`)
	if p.take('"') {
		return plain
	}
	text := []byte(plain)
	for p.take('\\') && p.rest != "" {
		text = append(text, p.escape())
		text = append(text, p.until(`"\`)...)
	}
	if !p.take('"') {
		p.fail("a closing quote")
	}
	return string(text)
}

func (p *parser) escape() byte {
	var c byte
	n := 0
	for ; n < min(3, len(p.rest)) && p.rest[n] >= '0' && p.rest[n] <= '7'; n++ {
		c = c<<3 | (p.rest[n] - '0')
	}
	if n == 0 {
		c, n = p.rest[0], 1
		if i := strings.IndexByte("abefnrtv", c); i >= 0 {
			c = "\a\b\x1b\f\n\r\t\v"[i]
		}
	}
	p.rest = p.rest[n:]
	return c
}
