package compiler

import (
	"regexp"
	"strconv"
	"strings"
)

// continuation is offered the lines after a message's first, until it declines one.
type continuation func(m *Message, line string) bool

// format is one shape of line. Its groups are named file, line, column, severity
// and text. Without a severity the message is an error, and without any text the
// line is passed over.
type format struct {
	// hint is a part of every such line, and spares most lines the pattern.
	hint    string
	pattern *regexp.Regexp
	more    func() continuation
}

func shape(hint, pattern string, more func() continuation) format {
	return format{hint, regexp.MustCompile("^" + parts.Replace(pattern) + "$"), more}
}

var parts = strings.NewReplacer(
	"FILE", `(?P<file>[^\s:"][^:"]*)`,
	"LINE", `(?P<line>\d+)`,
	"COLUMN", `(?P<column>\d+)`,
	"SEVERITY", `(?P<severity>(?i:(?:fatal |catastrophic |internal compiler |internal )?error|severe|warning|note|remark)|sorry, unimplemented)`,
	"TEXT", `(?P<text>.*)`,
	"LINKER", `(?:\S*[/-])?ld(?:\.\w+)?: `,
	"MAKE", `\S*make(?:\[\d+\])?: `,
	"UNRESOLVED", `(?P<text>(?:undefined reference|multiple definition|relocation truncated).*)`,
)

// formats are tried in order.
var formats = []format{
	// The source that GCC and clang quote, which may hold anything.
	shape(" |", `\s+\d* \|.*`, nil),

	// GNU ld names the source line if there is debugging information, and else
	// the source's bare name or the object.
	shape(": ", `(?:LINKER)?(?:[^:]*\.o\)?:)?FILE:LINE(?::\(\S+\))?: UNRESOLVED`, nil),
	shape("):", `(?:LINKER)?(?:[^:]*\.o\)?:)?FILE:\(\S+\): (?:SEVERITY: )?TEXT`, nil),
	shape("ld", `LINKER.*: in function .*:`, nil),

	// GCC, clang, flang, Intel's icx and icpx, and the C compilers of Cray and AMD.
	shape(": ", `(?:LINKER)?FILE:LINE(?::COLUMN)?: SEVERITY: TEXT`, nil),
	// gfortran gives the place, then the source, then the words.
	shape(":", `FILE:LINE[:.]COLUMN(?:-\d+)?:`, gfortran),

	// Intel's icc, ifort and ifx, and nvcc.
	shape("): ", `FILE\(LINE\)(?:: \(col\. COLUMN\)|:) SEVERITY(?: #[\w-]+)?: TEXT`, nil),
	// NVIDIA's nvc and nvc++, once PGI's, wrap their words.
	shape(`", line `, `"(?P<file>[^"]+)", line LINE: SEVERITY(?: #[\w-]+)?: TEXT`, wrapped),
	shape("-", `(?:NVFORTRAN|NVC\+\+|NVC|PGF90|PGFTN|PGC|PGCC)-(?P<severity>[IWSF])-\d+-TEXT \(FILE(?:: LINE)?\)`, nil),
	// Cray's Fortran, and its classic C.
	shape("File = ", `\s*\w+-\d+ \w+: (?P<severity>[A-Z_]+) (?:.*, |\s*)File = (?P<file>.+), Line = LINE(?:, Column = COLUMN)?`, indented),

	shape("CMake ", `CMake (?:Deprecation )?SEVERITY(?: \(dev\))? (?:at|in) FILE(?::LINE)?(?: \(\w+\))?:`, paragraphs),
	shape("CMake ", `CMake SEVERITY:TEXT`, paragraphs),

	shape("*** ", `FILE:LINE: \*\*\* TEXT`, nil),
	shape("*** [", `MAKE\*\*\* \[FILE:LINE: (?P<target>.*)\] TEXT`, nil),
	shape("*** ", `MAKE\*\*\* Waiting for unfinished jobs.*`, nil),
	shape("*** ", `MAKE\*\*\* TEXT`, nil),
	shape("No such file", `FILE:LINE: (?P<text>.*: No such file or directory)`, nil),

	// A driver or linker that names only itself. That the linker failed is no news.
	shape("error: ", `\S+: error: (?:ld returned|linker command failed).*`, nil),
	shape("ld", `LINKER(?:SEVERITY: )?TEXT`, nil),
	shape(": ", `[\w+./-]+ ?: (?:command line )?SEVERITY(?: #\d+)? ?: TEXT`, nil),
	shape("nvcc fatal", `nvcc fatal +: TEXT`, nil),
}

func recognize(line string) (m Message, more continuation, ok bool) {
	for _, f := range formats {
		if !strings.Contains(line, f.hint) {
			continue
		}
		match := f.pattern.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		group := func(name string) string {
			if i := f.pattern.SubexpIndex(name); i >= 0 {
				return match[i]
			}
			return ""
		}
		m = Message{File: group("file"), Severity: severity(group("severity")), Message: group("text")}
		m.Line, _ = strconv.Atoi(group("line"))
		m.Column, _ = strconv.Atoi(group("column"))
		if target := group("target"); target != "" {
			m.Message = target + ": " + m.Message
		}
		// Such as <command-line> and make's <builtin>.
		if strings.HasPrefix(m.File, "<") {
			m.File, m.Line, m.Column = "", 0, 0
		}
		if f.more != nil {
			more = f.more()
		}
		return m, more, true
	}
	return Message{}, nil, false
}

func severity(word string) string {
	switch strings.ToLower(word) {
	case "warning", "w", "caution", "ansi":
		return severityWarning
	case "note", "remark", "i", "comment", "vector", "scalar", "inline", "ipa", "thread", "accel", "info":
		return severityNote
	}
	return severityError
}

var (
	gfortranWords = regexp.MustCompile(`^(Fatal Error|Error|Warning|note): (.*)`)
	gfortranPlace = regexp.MustCompile(`^[^\s:][^:]*:\d+:\d+:$`)
)

// gfortran waits for the words. A message about two places gives both first.
func gfortran() continuation {
	return func(m *Message, line string) bool {
		if m.Message != "" {
			return false
		}
		if match := gfortranWords.FindStringSubmatch(line); match != nil {
			m.Severity, m.Message = severity(match[1]), match[2]
			return true
		}
		if gfortranPlace.MatchString(line) {
			return true
		}
		return line == "" || line[0] == ' ' || line[0] == '\t'
	}
}

// wrapped takes lines that are indented by ten spaces. The source follows, by two.
func wrapped() continuation {
	return func(m *Message, line string) bool {
		return len(line)-len(strings.TrimLeft(line, " ")) == 10 && extend(m, line)
	}
}

func indented() continuation {
	return func(m *Message, line string) bool { return strings.HasPrefix(line, "  ") && extend(m, line) }
}

// paragraphs takes indented text, up to the two empty lines that end CMake's messages.
func paragraphs() continuation {
	empty := 0
	return func(m *Message, line string) bool {
		if line == "" {
			empty++
			return empty < 2
		}
		empty = 0
		return strings.HasPrefix(line, "  ") && extend(m, line)
	}
}

func extend(m *Message, line string) bool {
	if len(m.Message) <= maxText {
		m.Message += " " + strings.TrimSpace(line)
	}
	return true
}
