package compiler

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// compilerCommand matches such as gcc, /opt/bin/mpif90.mpich and x86_64-linux-gnu-g++-12.
	compilerCommand = regexp.MustCompile(
		`^(.*/)?([\w.]+-)*(` + compilerNames + `|i(c|cp|f)x|icpc|nvc|flang|xlf)([-.][\w.]+)?$`)
	sourceFile = regexp.MustCompile(`(?i)^[^-].*\.(c|cc|cpp|cxx|f|f\d\d|for|ftn)$`)
	// CMake takes CFLAGS and the like only in the run in which it prints this, and its builds show no commands.
	cmakeFirstRun = regexp.MustCompile(`^-- The \w+ compiler identification is `)
	withoutQuotes = strings.NewReplacer(`"`, "", "'", "", `\`, "")
)

// FlagCheck takes a build's output, and tells from the commands in it whether the compilers got some flags.
type FlagCheck struct {
	// Used is whether there is a sign that a compiler got them.
	Used bool
	// Command is the first that compiled a source without all of them, and Missing holds those that it lacked.
	Command string
	Missing []string

	flags []string
	line  []byte
}

// NewFlagCheck returns a check for a build. It reads the build's own shell code too, whose commands no output shows.
func NewFlagCheck(flags []string, code string) *FlagCheck {
	c := &FlagCheck{flags: flags}
	for line := range strings.Lines(strings.ReplaceAll(code, "\\\n", " ")) {
		// A variable or a substitution may yield the flags.
		if !strings.ContainsAny(line, "$`") {
			c.read(line)
		}
	}
	return c
}

// Write takes more of the output.
func (c *FlagCheck) Write(output []byte) (int, error) {
	for _, char := range output {
		last := len(c.line) - 1
		switch {
		case char != '\n':
			if len(c.line) < maxLine {
				c.line = append(c.line, char)
			}
		case last >= 0 && c.line[last] == '\\':
			c.line[last] = ' '
		default:
			// The flags may be in the part of a line that was cut off.
			if len(c.line) < maxLine {
				c.read(clean(string(c.line)))
			}
			c.line = c.line[:0]
		}
	}
	return len(output), nil
}

func (c *FlagCheck) read(line string) {
	if len(c.flags) == 0 {
		return
	}
	if cmakeFirstRun.MatchString(line) {
		c.Used = true
	}
	words := strings.Fields(withoutQuotes.Replace(line))
	if !compilesSource(words) {
		return
	}
	command := " " + strings.Join(words, " ") + " "
	missing := slices.DeleteFunc(slices.Clone(c.flags), func(flag string) bool {
		return strings.Contains(command, " "+strings.Join(strings.Fields(withoutQuotes.Replace(flag)), " ")+" ")
	})
	switch {
	case len(missing) == 0:
		c.Used = true
	case c.Command == "":
		// A build for a tool shows each command after a plus.
		shown := strings.TrimPrefix(strings.Join(strings.Fields(line), " "), "+ ")
		c.Command, c.Missing = strings.ToValidUTF8(shown[:min(len(shown), maxText)], ""), missing
	}
}

// compilesSource reports whether words are a command that compiles a source, and shows all of its options.
func compilesSource(words []string) bool {
	start := slices.IndexFunc(words, compilerCommand.MatchString)
	if start < 0 {
		return false
	}
	var hasSource, hasOption bool
	for _, word := range words[start+1:] {
		switch {
		case word == "-E" || word == "-M" || word == "-MM" || strings.HasPrefix(word, "@"):
			return false
		case strings.HasPrefix(word, "-"):
			hasOption = true
		case sourceFile.MatchString(word):
			hasSource = true
		}
	}
	// A quiet Makefile prints such as "CC main.c".
	return hasSource && hasOption
}
