package reports

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
)

// valgrindElement is a child of valgrindoutput, in version 4 of Valgrind's protocol.
type valgrindElement struct {
	State   string `xml:"state"`
	Kind    string `xml:"kind"`
	Signal  string `xml:"signame"`
	Code    int    `xml:"sicode"`
	Event   string `xml:"event"`
	Content string `xml:",chardata"`
	// Parts are in their order, in which a stack follows the text that it belongs to.
	Parts []struct {
		XMLName xml.Name
		Content string `xml:",chardata"`
		Text    string `xml:"text"`
		Bytes   string `xml:"leakedbytes"`
		Blocks  string `xml:"leakedblocks"`
		Frames  []struct {
			Object   string `xml:"obj"`
			Function string `xml:"fn"`
			Folder   string `xml:"dir"`
			File     string `xml:"file"`
			Line     int    `xml:"line"`
		} `xml:"frame"`
	} `xml:",any"`
}

var (
	addressText = regexp.MustCompile(`^Address 0x\w+ is (.+?)(?: alloc'd)?$`)
	faults      = []string{"SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL"}
)

// parseValgrind passes on the findings in the XML of one process. XML that was cut short is no error.
func parseValgrind(text []byte, found func(finding)) (report, error) {
	decoder := xml.NewDecoder(bytes.NewReader(bytes.Map(xmlRune, text)))
	var isOpen, hasEnded bool
	var last []frame
	for {
		token, err := decoder.Token()
		if err != nil {
			return report{}, unlessCutShort(err, isOpen || len(bytes.TrimSpace(text)) == 0)
		}
		if _, isEnd := token.(xml.EndElement); isEnd {
			return report{finished: hasEnded}, nil
		}
		start, isStart := token.(xml.StartElement)
		switch {
		case !isStart:
			continue
		case !isOpen && start.Name.Local != "valgrindoutput":
			return report{}, errNotValgrind
		case !isOpen:
			isOpen = true
			continue
		}

		var element valgrindElement
		if err := decoder.DecodeElement(&element, &start); err != nil {
			return report{}, unlessCutShort(err, true)
		}
		switch start.Name.Local {
		case "protocoltool":
			if element.Content != "memcheck" {
				return report{}, errors.New("it is not memcheck's, but that of " + element.Content)
			}
		case "status":
			hasEnded = element.State == "FINISHED"
		case "error":
			f := element.finding()
			last = f.stack
			found(f)
		case "fatal_signal":
			// A code above 0 is the processor's. A bad access has been reported already, with more detail.
			f := element.finding()
			if element.Code > 0 && slices.Contains(faults, element.Signal) && !slices.Equal(f.stack, last) {
				f.class, f.kind = crash, element.Signal
				f.text = strings.TrimSuffix(element.Signal+": "+element.Event, ": ")
				found(f)
			}
		}
	}
}

var errNotValgrind = errors.New("it is not Valgrind's XML")

// xmlRune replaces what XML cannot hold. Valgrind copies the program's arguments and names as they are.
func xmlRune(r rune) rune {
	if r < ' ' && r != '\n' && r != '\t' || r == 0xfffe || r == 0xffff {
		return ' '
	}
	return r
}

// unlessCutShort returns nil for the early end of what has begun as Valgrind's XML.
func unlessCutShort(err error, hasBegun bool) error {
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	isEnd := errors.Is(err, io.EOF) || isSyntax && strings.HasPrefix(syntax.Msg, "unexpected EOF")
	switch {
	case isEnd && hasBegun:
		return nil
	case isEnd:
		return errNotValgrind
	}
	return err
}

func (e *valgrindElement) finding() finding {
	f := finding{kind: e.Kind}
	// about is what the next stack shows, after the finding's own.
	var about string
	for _, part := range e.Parts {
		text := strings.TrimSpace(part.Content + part.Text)
		switch part.XMLName.Local {
		case "what", "xwhat":
			f.text = text
			if strings.HasPrefix(e.Kind, "Leak_") {
				f.class, f.text = leak, describeLeak(part.Bytes, part.Blocks, e.Kind == "Leak_IndirectlyLost")
			} else if strings.Contains(text, "ninitialised") {
				// One unset value is reported many times over as printf takes it apart.
				f.class, f.kind = unsetValue, "Uninit"
			}
		case "auxwhat", "xauxwhat":
			about = eventOf(text)
			if place := addressText.FindStringSubmatch(text); place != nil && f.class != unsetValue {
				f.text += ", at an address that is " + place[1]
			}
		case "stack":
			var stack []frame
			for _, call := range part.Frames {
				stack = append(stack, frame{call.Object, call.Function, path.Join(call.Folder, call.File), call.Line})
			}
			if about != "" {
				f.earlier = append(f.earlier, event{about, stack})
			} else if f.stack == nil {
				f.stack = stack
			}
		}
	}
	return f
}

// eventOf tells what the stack after one of Valgrind's further texts shows.
func eventOf(text string) string {
	switch {
	case strings.HasPrefix(text, "Uninitialised value was created"):
		return leftUnset
	case strings.HasSuffix(text, "free'd"):
		return freed
	case strings.Contains(text, "alloc'd"):
		return allocated
	}
	return ""
}
