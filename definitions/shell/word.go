// Package shell holds words on their way to a command line or a script. A word
// is literal text with, at most, references to the host's variables, and it is
// quoted only when it is written out, so text can never turn into code.
package shell

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Word is one argument. Plain text converts to a Word as it is: the marks for
// the other parts are built on NUL, which no argument can hold.
type Word string

const (
	mark         = "\x00"
	variableMark = '$'
	verbatimMark = '!'
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	pathVariable = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`)
	// notACommand is what sh or bash takes for an assignment or a keyword, unless a part of it is quoted.
	notACommand = regexp.MustCompile(`^(\w+\+?=|(case|coproc|do|done|elif|else|esac|fi|for|function|if|in|select|then|time|until|while)$)`)
)

// IsVariableName reports whether a shell can hold a variable of this name.
func IsVariableName(name string) bool { return variableName.MatchString(name) }

// Variable refers to a variable on the host. The name must be a variable name.
func Variable(name string) Word { return Word(mark + string(variableMark) + name + mark) }

// Verbatim is text that a directive line takes without quotes. Everywhere else
// it is literal text like any other.
func Verbatim(text string) Word { return Word(mark + string(verbatimMark) + text + mark) }

// Path reads a path as users write it: a leading ~ and ${NAME} expand on the host.
func Path(path string) Word {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = "${HOME}" + path[1:]
	}
	return Word(pathVariable.ReplaceAllStringFunc(path, func(reference string) string {
		return string(Variable(reference[2 : len(reference)-1]))
	}))
}

// Words converts plain text.
func Words(texts ...string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i] = Word(text)
	}
	return words
}

func (w Word) write(literal, variable, verbatim func(string) string) string {
	var out strings.Builder
	for i, part := range strings.Split(string(w), mark) {
		switch {
		case part == "":
		case i%2 == 0:
			out.WriteString(literal(part))
		case part[0] == variableMark && IsVariableName(part[1:]):
			out.WriteString(variable(part[1:]))
		default:
			out.WriteString(verbatim(part[1:]))
		}
	}
	return out.String()
}

func same(text string) string { return text }

// Text returns the word as a person would write it, with ${NAME} for variables.
func (w Word) Text() string {
	return w.write(same, func(name string) string { return "${" + name + "}" }, same)
}

// Variables returns the names of the variables in words, each once.
func Variables(words ...Word) (names []string) {
	for _, word := range words {
		word.write(same, func(name string) string {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
			return ""
		}, same)
	}
	return names
}

// Expand returns the word with its variables filled in. An unset or empty
// variable is an error: "${SCRATCH}/run" must never turn into "/run".
func (w Word) Expand(getenv func(string) string) (text string, err error) {
	text = w.write(same, func(name string) string {
		value := getenv(name)
		if value == "" {
			err = fmt.Errorf("the variable %s in %s is not set", name, w.Text())
		}
		return value
	}, same)
	return text, err
}

// DefineNewline is the assignment that must come before the code of Script and Line.
const DefineNewline = "slipway_nl='\n'"

// Script returns the word as sh code on a single line. Some schedulers read
// directives anywhere in a script and sbatch refuses CRLF, so a newline is
// written as the variable slipway_nl.
func (w Word) Script() string { return w.script(":?") }

// UncheckedScript is Script for code that must not fail where a variable is unset.
// Whoever uses the word checks its Variables first.
func (w Word) UncheckedScript() string { return w.script("-") }

// script writes each variable as ${NAME} with an operator after the name.
func (w Word) script(operator string) string {
	quote := func(text string) string {
		return strings.ReplaceAll(shellescape.Quote(text), "\n", `'"$slipway_nl"'`)
	}
	if w.Text() == "" {
		return quote("")
	}
	return w.write(quote, func(name string) string { return `"${` + name + operator + `}"` }, quote)
}

// Line returns words as one sh command.
func Line(words []Word) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word.Script()
	}
	if len(quoted) > 0 && notACommand.MatchString(quoted[0]) {
		quoted[0] = "''" + quoted[0]
	}
	return strings.Join(quoted, " ")
}

// WithoutComments shortens a file of Slipway's own shell code for sending.
func WithoutComments(source string) string {
	var code strings.Builder
	for line := range strings.Lines(source) {
		if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed[0] != '#' {
			code.WriteString(line)
		}
	}
	return code.String()
}

// WithArguments is WithoutComments for code that reads $1, $2 and so on.
func WithArguments(source string, args ...string) string {
	return "set -- " + shellescape.QuoteCommand(args) + "\n" + WithoutComments(source)
}

// Hides reports whether a variable, given as NAME=value, is among names, where a final * stands for any ending.
func Hides(names []string, variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	for _, pattern := range names {
		if prefix, open := strings.CutSuffix(pattern, "*"); name == pattern || (open && strings.HasPrefix(name, prefix)) {
			return true
		}
	}
	return false
}
