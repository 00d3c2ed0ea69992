package tau

import (
	"bytes"
	"html"
	"regexp"
	"strings"

	"slipway/launch/profile/internal/lines"
)

// xmlHandler is told of the start tags, the end tags and the lines of <interval_data>.
type xmlHandler interface {
	open(path []string, attributes []byte) error
	close(path []string, text []byte) error
	row(text []byte) error
}

const (
	maxXMLDepth = 32
	maxXMLText  = 4 << 20
)

// xmlScanner reads TAU's XML. encoding/xml would refuse the NUL that follows each rank's part.
// TAU never breaks a line within a tag.
type xmlScanner struct {
	in      *lines.Reader
	handler xmlHandler
	// open holds the names of the open elements, and text the text since the last tag.
	open    []string
	text    []byte
	inCDATA bool
}

// scanXML calls a handler for the parts of a file.
func scanXML(in *lines.Reader, handler xmlHandler) error {
	s := &xmlScanner{in: in, handler: handler}
	for in.Next() {
		if err := s.scanLine(in.Bytes()); err != nil {
			return err
		}
		if len(s.text) > maxXMLText {
			return in.Limitf("a name or value may have at most 4 MiB")
		}
	}
	if len(s.open) > 0 {
		return in.Expected("</" + s.open[len(s.open)-1] + ">")
	}
	return nil
}

func (s *xmlScanner) scanLine(line []byte) error {
	for len(line) > 0 {
		if s.inCDATA {
			content, rest, closed := bytes.Cut(line, []byte("]]>"))
			s.text = append(s.text, content...)
			line, s.inCDATA = rest, !closed
			continue
		}
		content, rest, hasTag := bytes.Cut(line, []byte("<"))
		if err := s.content(content); err != nil {
			return err
		}
		if !hasTag {
			return nil
		}
		line, s.inCDATA = bytes.CutPrefix(rest, []byte("![CDATA["))
		if s.inCDATA {
			continue
		}
		tag, rest, whole := bytes.Cut(rest, []byte(">"))
		if !whole || len(tag) == 0 {
			return s.in.Expected("a whole tag")
		}
		if err := s.tag(tag); err != nil {
			return err
		}
		line, s.text = rest, s.text[:0]
	}
	return nil
}

// content takes the text between two tags.
func (s *xmlScanner) content(content []byte) error {
	if len(content) == 0 {
		return nil
	}
	if len(s.open) == 0 {
		if len(bytes.Trim(content, "\x00 \t")) > 0 {
			return s.in.Expected("<profile_xml>")
		}
		return nil
	}
	switch s.open[len(s.open)-1] {
	case "interval_data":
		return s.handler.row(content)
	case "name", "value", "group":
		s.text = appendUnescaped(s.text, content)
	}
	return nil
}

// tag takes the text between "<" and ">".
func (s *xmlScanner) tag(tag []byte) error {
	name, attributes, _ := bytes.Cut(tag, []byte(" "))
	switch {
	case tag[0] == '?', tag[0] == '!', tag[len(tag)-1] == '/':
		return nil
	case tag[0] == '/':
		if len(s.open) == 0 || s.open[len(s.open)-1] != string(name[1:]) {
			return s.in.Errorf("<%.60s> closes nothing", tag)
		}
		err := s.handler.close(s.open, s.text)
		s.open = s.open[:len(s.open)-1]
		return err
	case len(s.open) == 0 && string(name) != "profile_xml":
		return s.in.Expected("<profile_xml>")
	case len(s.open) == maxXMLDepth:
		return s.in.Limitf("elements may be nested at most %d deep", maxXMLDepth)
	}
	s.open = append(s.open, elementName(name))
	return s.handler.open(s.open, attributes)
}

// elementName spares an allocation for the elements of metadata, which are most of the file.
func elementName(name []byte) string {
	for _, common := range []string{"attribute", "name", "value"} {
		if string(name) == common {
			return common
		}
	}
	return string(name)
}

func appendUnescaped(text, content []byte) []byte {
	if bytes.IndexByte(content, '&') < 0 {
		return append(text, content...)
	}
	return append(text, html.UnescapeString(string(content))...)
}

var attributePattern = regexp.MustCompile(`(\w+)="([^"]*)"`)

func attributesOf(text []byte) map[string]string {
	attributes := map[string]string{}
	for _, found := range attributePattern.FindAllStringSubmatch(string(text), 16) {
		attributes[found[1]] = strings.TrimSpace(found[2])
	}
	return attributes
}
