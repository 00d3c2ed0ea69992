package reports

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The lines of the sanitizers' reports.
var (
	ownLine      = regexp.MustCompile(`^==\d+== ?(.+)`)
	errorLine    = regexp.MustCompile(`^ERROR: \w+Sanitizer: (.+)`)
	leakLine     = regexp.MustCompile(`^(Direct|Indirect) leak of (\d+) byte\(s\) in (\d+) object`)
	sourcePlace  = regexp.MustCompile(`^(.*?)(?::(\d+))?(?::(\d+))?$`)
	accessLine   = regexp.MustCompile(`^((?:READ|WRITE) of size \d+)`)
	placeLine    = regexp.MustCompile(`^0x\w+ is located (.+?)(?: \[0x.*| defined in .*| \(0x.*)?$`)
	variableLine = regexp.MustCompile(`^\s+\[\d+, \d+\) ('.*').* <== Memory access at offset \d+ (.+) this variable`)
	// fromAddress is the rest of a title from its first address on, and number what differs between two of its kind.
	fromAddress = regexp.MustCompile(`(?: on(?: unknown)?(?: address)?|:)? [\[(]?(?:pc )?0x[0-9a-f].*`)
	number      = regexp.MustCompile(`-?\b(?:0x[0-9a-f]+|\d[\d.e+]*)`)
)

// sanitizerParser reads the text of AddressSanitizer, LeakSanitizer and UndefinedBehaviorSanitizer.
type sanitizerParser struct {
	found  func(finding)
	report report
	// current is nil between findings, and stack while frames are of no interest.
	current *finding
	stack   *[]frame
	// place is where UBSan says that the current finding is, which it knows even without -g.
	place        frame
	isRecognized bool
}

// parseSanitizer passes on the findings of one process. A finding that was cut short counts too.
func parseSanitizer(text []byte, found func(finding)) (report, error) {
	p := &sanitizerParser{found: found}
	for line := range strings.Lines(string(text)) {
		p.read(strings.TrimRight(line, "\r\n"))
	}
	p.end()
	if !p.isRecognized {
		return p.report, errors.New("it is not a sanitizer's")
	}
	return p.report, nil
}

func (p *sanitizerParser) read(line string) {
	if strings.HasPrefix(line, "#") && strings.Count(line, "\t") == 4 {
		p.addFrame(strings.Split(line, "\t"))
	} else if parts := ownLine.FindStringSubmatch(line); parts != nil {
		p.readOwn(parts[1])
	} else if parts := leakLine.FindStringSubmatch(line); parts != nil {
		p.begin(finding{class: leak, kind: parts[1], text: describeLeak(parts[2], parts[3], parts[1] == "Indirect")})
	} else if place, text, isUndefined := strings.Cut(line, ": runtime error: "); isUndefined {
		p.beginUndefined(place, text)
	} else if line == "AddressSanitizer exit stats:" {
		p.end()
		p.report.finished, p.isRecognized = true, true
	} else if p.current != nil {
		p.readDetail(line)
	}
}

// readOwn reads what follows a process's ==PID==.
func (p *sanitizerParser) readOwn(text string) {
	p.isRecognized = true
	parts := errorLine.FindStringSubmatch(text)
	switch {
	case parts != nil && parts[1] == "detected memory leaks":
		p.end()
	case parts != nil:
		title := fromAddress.ReplaceAllString(parts[1], "")
		p.begin(finding{kind: number.ReplaceAllString(title, "N"), text: title})
		if slices.Contains([]string{"SEGV", "BUS", "FPE", "ILL", "stack-overflow"}, title) {
			p.current.class = crash
		}
	case p.current != nil && strings.HasPrefix(text, "The signal is caused by "):
		p.current.text += ", " + strings.TrimSuffix(strings.TrimPrefix(text, "The signal is "), ".")
	case p.current == nil && p.report.complaint == "" && text != "ABORTING" && !strings.HasPrefix(text, "WARNING"):
		p.report.complaint = text
	}
}

func (p *sanitizerParser) beginUndefined(place, text string) {
	parts := sourcePlace.FindStringSubmatch(place)
	line, _ := strconv.Atoi(parts[2])
	column, _ := strconv.Atoi(parts[3])
	p.begin(finding{kind: number.ReplaceAllString(text, "N"), text: text, column: column})
	p.place = frame{file: parts[1], line: line}
}

// readDetail reads a line between a finding's stacks.
func (p *sanitizerParser) readDetail(line string) {
	f := p.current
	if parts := accessLine.FindStringSubmatch(line); parts != nil {
		f.text += ": " + parts[1]
	} else if parts := placeLine.FindStringSubmatch(line); parts != nil {
		f.text += ", " + parts[1]
	} else if parts := variableLine.FindStringSubmatch(line); parts != nil {
		f.text += ", which " + parts[2] + " " + parts[1]
	}
	switch {
	case strings.HasPrefix(line, "SUMMARY: "):
		p.end()
	case strings.HasPrefix(line, "freed by thread"):
		p.beginEvent(freed)
	case strings.HasPrefix(strings.TrimPrefix(line, "previously "), "allocated by thread"):
		p.beginEvent(allocated)
	case strings.HasSuffix(line, " in frame"):
		p.beginEvent(declared)
	case strings.HasPrefix(line, "Thread T"):
		p.stack = nil
	}
}

// addFrame takes the fields that sanitizer.sh asks for: the number, object, function, file and line.
func (p *sanitizerParser) addFrame(parts []string) {
	if p.stack == nil {
		return
	}
	known := func(field string) string { return strings.TrimPrefix(field, "<null>") }
	line, _ := strconv.Atoi(parts[4])
	function := strings.TrimPrefix(known(parts[2]), "__interceptor_")
	*p.stack = append(*p.stack, frame{object: known(parts[1]), function: function, file: known(parts[3]), line: line})
}

func (p *sanitizerParser) begin(f finding) {
	p.end()
	p.current, p.stack, p.isRecognized = &f, &f.stack, true
}

func (p *sanitizerParser) beginEvent(what string) {
	p.current.earlier = append(p.current.earlier, event{what: what})
	p.stack = &p.current.earlier[len(p.current.earlier)-1].stack
}

func (p *sanitizerParser) end() {
	if f := p.current; f != nil {
		if p.place.line > 0 && len(f.stack) == 0 {
			f.stack = []frame{p.place}
		} else if p.place.line > 0 && f.stack[0].line == 0 {
			f.stack[0].file, f.stack[0].line = p.place.file, p.place.line
		} else if p.place.line > 0 && f.stack[0].line != p.place.line {
			f.column = 0
		}
		p.found(*f)
	}
	p.current, p.stack, p.place = nil, nil, frame{}
}

// describeLeak words a leak alike for all checkers. An indirect one is reachable only from other lost blocks.
func describeLeak(bytes, blocks string, isIndirect bool) string {
	text := "leak of " + bytes + " bytes"
	if blocks != "1" {
		text += " in " + blocks + " blocks"
	}
	if isIndirect {
		text += ", to which only other lost blocks point"
	}
	return text
}
