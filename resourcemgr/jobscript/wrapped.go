package jobscript

import (
	"path"
	"regexp"
	"strings"

	"slipway/definitions/shell"
)

// Wrapped tells a program from the processes of the wrapper that has started it, by their command lines. The pid on
// record is the wrapper's, and a wrapper may fork, or be in another pid namespace than its program.
// It is zero for a job without a wrapper.
type Wrapped struct {
	// Wrapper and Program each hold the name of a file, without its folder, and then the arguments.
	Wrapper string `json:"wrapper"`
	Program string `json:"program"`
}

// Wrapped returns how the job's program is found below its wrapper.
func (s *Spec) Wrapped() Wrapped {
	if len(s.UserWrapper) == 0 {
		return Wrapped{}
	}
	return Wrapped{Wrapper: commandLine(s.UserWrapper), Program: commandLine(s.Program)}
}

func commandLine(command []shell.Word) string {
	words := []string{path.Base(command[0].Text())}
	for _, word := range command[1:] {
		words = append(words, word.Text())
	}
	return plainLine(strings.Join(words, " "))
}

// unclear is what ps may print as a question mark or a space. signal.sh has the same pattern.
var unclear = regexp.MustCompile(`[^!->@-~]+`)

func plainLine(line string) string { return strings.TrimSpace(unclear.ReplaceAllString(line, " ")) }

// EndsInProgram reports whether a command line is the program's, or that of something which starts the program.
func (w Wrapped) EndsInProgram(line string) bool {
	before, ok := strings.CutSuffix(" "+plainLine(line), w.Program)
	return ok && (strings.HasSuffix(before, " ") || strings.HasSuffix(before, "/"))
}
