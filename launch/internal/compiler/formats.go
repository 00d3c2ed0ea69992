package compiler

import (
	"regexp"
	"strconv"
	"strings"

	"slipway/resourcemgr"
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

func newFormat(hint, pattern string, more func() continuation) format {
	return format{hint, regexp.MustCompile("^" + placeholders.Replace(pattern) + "$"), more}
}

// placeholders expands the capital words in the patterns of formats.
var placeholders = strings.NewReplacer(
	"FILE", `(?P<file>[^\s:"][^:"]*)`,
	"LINE", `(?P<line>\d+)`,
	"COLUMN", `(?P<column>\d+)`,
	"SEVERITY", `(?P<severity>(?i:(?:fatal |catastrophic |internal compiler |internal )?error|`+
		`severe|warning|note|remark)|sorry, unimplemented)`,
	"TEXT", `(?P<text>.*)`,
	"LINKER", `(?:\S*[/-])?ld(?:\.\w+)?: `,
	"MAKE", `\S*make(?:\[\d+\])?: `,
	"UNRESOLVED", `(?P<text>(?:undefined reference|multiple definition|relocation truncated).*)`,
)

// formats are tried in order.
var formats = []format{
	// The source that GCC and clang quote, which may hold anything.
	newFormat(" |", `\s+\d* \|.*`, nil),

	// GNU ld names the source line if there is debugging information, and else
	// the source's bare name or the object.
	newFormat(": ", `(?:LINKER)?(?:[^:]*\.o\)?:)?FILE:LINE(?::\(\S+\))?: UNRESOLVED`, nil),
	newFormat("):", `(?:LINKER)?(?:[^:]*\.o\)?:)?FILE:\(\S+\): (?:SEVERITY: )?TEXT`, nil),
	newFormat("ld", `LINKER.*: in function .*:`, nil),

	// GCC, clang, flang, Intel's icx and icpx, and the C compilers of Cray and AMD.
	newFormat(": ", `(?:LINKER)?FILE:LINE(?::COLUMN)?: SEVERITY: TEXT`, nil),
	// gfortran gives the place, then the source, then the text.
	newFormat(":", `FILE:LINE[:.]COLUMN(?:-\d+)?:`, gfortran),

	// Intel's icc, ifort and ifx, and nvcc.
	newFormat("): ", `FILE\(LINE\)(?:: \(col\. COLUMN\)|:) SEVERITY(?: #[\w-]+)?: TEXT`, nil),
	// NVIDIA's nvc and nvc++, once PGI's, wrap their text.
	newFormat(`", line `, `"(?P<file>[^"]+)", line LINE: SEVERITY(?: #[\w-]+)?: TEXT`, wrapped),
	newFormat("-", `(?:NVFORTRAN|NVC\+\+|NVC|PGF90|PGFTN|PGC|PGCC)-(?P<severity>[IWSF])-\d+-TEXT \(FILE(?:: LINE)?\)`, nil),
	// Cray's Fortran, and its classic C.
	newFormat("File = ", `\s*\w+-\d+ \w+: (?P<severity>[A-Z_]+) (?:.*, |\s*)`+
		`File = (?P<file>.+), Line = LINE(?:, Column = COLUMN)?`, indented),

	newFormat("CMake ", `CMake (?:Deprecation )?SEVERITY(?: \(dev\))? (?:at|in) FILE(?::LINE)?(?: \(\w+\))?:`, paragraphs),
	newFormat("CMake ", `CMake SEVERITY:TEXT`, paragraphs),

	newFormat("*** ", `FILE:LINE: \*\*\* TEXT`, nil),
	newFormat("*** [", `MAKE\*\*\* \[FILE:LINE: (?P<target>.*)\] TEXT`, nil),
	newFormat("*** ", `MAKE\*\*\* (?:Waiting for unfinished jobs|Deleting (?:intermediate )?file ).*`, nil),
	newFormat("*** ", `MAKE\*\*\* TEXT`, nil),
	newFormat("No such file", `FILE:LINE: (?P<text>.*: No such file or directory)`, nil),

	// A driver or linker that names only itself. The line that only says that the linker failed is skipped.
	newFormat("error: ", `\S+: error: (?:ld returned|linker command failed).*`, nil),
	newFormat("ld", `LINKER(?:SEVERITY: )?TEXT`, nil),
	newFormat(": ", `[\w+./-]+ ?: (?:command line )?SEVERITY(?: #\d+)? ?: TEXT`, nil),
	newFormat("nvcc fatal", `nvcc fatal +: TEXT`, nil),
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

func severity(word string) resourcemgr.Severity {
	switch strings.ToLower(word) {
	case "warning", "w", "caution", "ansi":
		return severityWarning
	case "note", "remark", "i", "comment", "vector", "scalar", "inline", "ipa", "thread", "accel", "info":
		return severityNote
	}
	return severityError
}

var (
	gfortranText     = regexp.MustCompile(`^(Fatal Error|Error|Warning|note): (.*)`)
	gfortranLocation = regexp.MustCompile(`^[^\s:][^:]*:\d+:\d+:$`)
)

// gfortran skips the quoted source, up to the message's text. A message about two locations gives both first.
func gfortran() continuation {
	return func(m *Message, line string) bool {
		if m.Message != "" {
			return false
		}
		if match := gfortranText.FindStringSubmatch(line); match != nil {
			m.Severity, m.Message = severity(match[1]), match[2]
			return true
		}
		if gfortranLocation.MatchString(line) {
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
