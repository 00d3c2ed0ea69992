package mux

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"slipway/launch/debug/gdb/internal/mi"
)

// variables gives each rank its own values of gdb's convenience variables, which all inferiors share.
type variables struct {
	// selected is the inferior whose values they have now.
	selected *inferior
	// own holds the names that some rank has assigned to.
	own []string
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// assignment finds a name that is given a value. Those that begin with _ are gdb's, or have the rank in them.
	assignment = lazyPattern(`\$([A-Za-z]\w*)\s*(?:[-+*/%|&^]?=(?:[^=]|$)|\+\+|--)`)
	// reference finds a convenience variable or a value of the history, or else a string, which holds neither.
	reference = lazyPattern(`"(?:[^"\\]|\\.)*"|'\$'|\w*\$\$?\w*`)
	// recorded finds where gdb says that it has added a value to the history.
	recorded = lazyPattern(`(?m)^\$\d+ = `)
)

// withOwnVariables selects a rank's convenience variables, and has a command refer to the rank's own values.
func (s *Server) withOwnVariables(in *inferior, c command) command {
	if !strings.Contains(c.text(), "$") && !isUsers(c) {
		return c
	}
	var added []string
	for _, match := range assignment().FindAllStringSubmatch(c.text(), -1) {
		if !slices.Contains(s.variables.own, match[1]) {
			added = append(added, match[1])
		}
	}
	if s.variables.selected != in || len(added) > 0 {
		s.variables = variables{selected: in, own: append(s.variables.own, added...)}
		s.send("-slipway-variables --thread-group %s %s", in.group, strings.Join(added, " "))
	}
	isCondition := strings.HasPrefix(c.name, "-break-") || setsCondition(c.typed())
	ownName := func(name string) string { return in.ownName(name, isCondition, isExpression(c)) }
	c.arguments = slices.Clone(c.arguments)
	for i, argument := range c.arguments {
		isFile := i > 0 && c.arguments[i-1] == "--source" || namesFile(c.typed())
		text := mi.Unquote(argument)
		if own := reference().ReplaceAllStringFunc(text, ownName); own != text && !isFile {
			c.arguments[i] = mi.Quote(own)
		}
	}
	return c
}

// isExpression reports whether a command takes an expression. In another, $ may be part of a pattern.
func isExpression(c command) bool {
	word, _, _ := strings.Cut(firstWord(c.typed()), "/")
	return c.name == "-data-evaluate-expression" || c.name == "-var-create" ||
		mi.Listed("p:rint inspect cal:l ou:tput printf x set whatis pt:ype", word)
}

// ownName returns what gdb is to read in place of a name that begins with $.
func (in *inferior) ownName(name string, isCondition, inExpression bool) string {
	index, isHistory := in.historyIndex(name)
	switch {
	case name == "$rank" && isCondition:
		return "$_slipway_rank()"
	case name == "$_exitsignal":
		return "$_slipway_exitsignal()"
	case isHistory && 0 <= index && index < len(in.history):
		return in.history[index]
	case isHistory && inExpression:
		// Nothing sets this. The name itself would give another rank's value.
		return "$_slipway_void"
	}
	return name
}

// historyIndex returns the place in a rank's history that a name stands for, whether or not it has a value there.
func (in *inferior) historyIndex(name string) (index int, isHistory bool) {
	last := len(in.history) - 1
	number, err := strconv.Atoi(strings.TrimLeft(name, "$"))
	switch {
	case name == "$" || name == "$0":
		return last, true
	case name == "$$":
		return last - 1, true
	case err != nil:
		return 0, false
	case strings.HasPrefix(name, "$$"):
		return last - number, true
	}
	return number - 1, true
}

// withOwnHistory numbers the values in a command's output as the rank's own, so that ranks' answers can be merged.
func (in *inferior) withOwnHistory(output string) string {
	return recorded().ReplaceAllStringFunc(output, func(label string) string {
		in.history = append(in.history, strings.TrimSuffix(label, " = "))
		return "$" + strconv.Itoa(len(in.history)) + " = "
	})
}
