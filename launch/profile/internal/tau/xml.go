package tau

import (
	"bytes"
	"html"
	"regexp"
	"strings"

	"slipway/launch/profile/internal/lines"
)

// scanXML calls a handler for the parts of TAU's XML. encoding/xml would refuse the NUL that
// follows each rank's part. TAU never breaks a line within a tag.
func scanXML(in *lines.Reader, h *merged) error {
	const maxDepth, maxText = 32, 4 << 20
	var open []string
	var text []byte
	inCDATA := false
	for in.Next() {
		line := in.Bytes()
		for len(line) > 0 {
			if inCDATA {
				var content []byte
				var closed bool
				content, line, closed = bytes.Cut(line, []byte("]]>"))
				text, inCDATA = append(text, content...), !closed
				continue
			}
			content, rest, tagged := bytes.Cut(line, []byte("<"))
			var err error
			switch {
			case len(content) == 0:
			case len(open) == 0:
				if len(bytes.Trim(content, "\x00 \t")) > 0 {
					err = in.Expected("<profile_xml>")
				}
			case open[len(open)-1] == "interval_data":
				err = h.row(content)
			case open[len(open)-1] == "name", open[len(open)-1] == "value", open[len(open)-1] == "group":
				text = appendUnescaped(text, content)
			}
			if err != nil {
				return err
			}
			if !tagged {
				break
			}
			if line, inCDATA = bytes.CutPrefix(rest, []byte("![CDATA[")); inCDATA {
				continue
			}
			var tag []byte
			if tag, line, tagged = bytes.Cut(rest, []byte(">")); !tagged || len(tag) == 0 {
				return in.Expected("a whole tag")
			}
			name, attributes, _ := bytes.Cut(tag, []byte(" "))
			switch {
			case tag[0] == '?', tag[0] == '!', tag[len(tag)-1] == '/':
			case tag[0] == '/':
				if len(open) == 0 || open[len(open)-1] != string(name[1:]) {
					return in.Errorf("<%.60s> closes nothing", tag)
				}
				err = h.close(open, text)
				open = open[:len(open)-1]
			case len(open) == 0 && string(name) != "profile_xml":
				err = in.Expected("<profile_xml>")
			case len(open) == maxDepth:
				err = in.Limitf("elements may be nested at most %d deep", maxDepth)
			default:
				open = append(open, elementName(name))
				err = h.open(open, attributes)
			}
			if err != nil {
				return err
			}
			text = text[:0]
		}
		if len(text) > maxText {
			return in.Limitf("a name or value may have at most 4 MiB")
		}
	}
	if len(open) > 0 {
		return in.Expected("</" + open[len(open)-1] + ">")
	}
	return nil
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
