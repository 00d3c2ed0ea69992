package gdb

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"slipway/launch/debug/gdb/internal/mi"
)

var (
	// fortranLine finds the function in gdb's answer to info line, if the file is one of Fortran.
	fortranLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^Line \d+ of ".*\.f(?:or|pp|tn|\d\d)?" [^<]*<([\w:]+)`)
	})
	// moduleProcedure matches gfortran's symbol for a procedure of a module.
	moduleProcedure = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^__(\w+)_MOD_(\w+)$`) })
	scopeSymbol     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^Symbol (\S+) is`) })
)

// qualifyCondition gives the names in the condition of a breakpoint in Fortran their module or procedure, where gdb
// would otherwise miss or mistake them. There is no frame to ask yet, and gdb keeps the result for all later calls,
// so this does less than translate.
func (d *Debugger) qualifyCondition(location, condition string) string {
	// gdb's console takes the same options as MI, with one dash.
	location = strings.TrimPrefix(strings.TrimPrefix(location, "-f "), "-")
	location = strings.Replace(location, `" --line `, `" -line `, 1)
	match := fortranLine().FindStringSubmatch(d.outputAsFortran("info line " + location))
	if match == nil {
		return condition
	}
	function := strings.TrimSuffix(moduleProcedure().ReplaceAllString(match[1], "$1::$2"), "_")
	locals := d.scopeNames(location)
	var ofHost []string
	if host, _, ok := strings.Cut(function, "::"); ok && !slices.Contains(d.modules(), host) {
		ofHost = d.scopeNames(host)
	}
	qualified := ""
	// designators has where the latest one starts in qualified, for each level of parentheses.
	designators := []int{0}
	for condition != "" {
		token := fortranToken().FindString(condition)
		condition = condition[len(token):]
		name, level := strings.ToLower(token), len(designators)-1
		owner, isComponent := strings.CutSuffix(strings.TrimRight(qualified, " "), "%")
		if isFortranName(name) && !isComponent {
			designators[level] = len(qualified)
		}
		switch start := designators[level]; {
		case token == "(":
			designators = append(designators, len(qualified)+1)
		case token == ")" && level > 0:
			designators = designators[:level]
		case isFortranOperator(token):
			token = " " + token + " "
		case isFortranName(name) && isComponent && d.isKeyword(name) && d.hasFortranFunctions():
			qualified, token = owner[:start], fmt.Sprintf("$_slipway_component(%s, '%s')", owner[start:], name)
		case !isFortranName(name) || isComponent || slices.Contains(ofHost, name):
		case slices.Contains(locals, name):
			if d.isKeyword(name) {
				token = function + "::" + name
			}
		case strings.HasPrefix(condition, "(") && d.isKeyword(name):
		default:
			if found := d.inModules(name); len(found) == 1 {
				token = " " + found[0]
			}
		}
		qualified += token
	}
	return qualified
}

// scopeNames lists the arguments and local variables at a location.
func (d *Debugger) scopeNames(location string) (names []string) {
	for _, match := range scopeSymbol().FindAllStringSubmatch(d.outputAsFortran("info scope "+location), -1) {
		names = append(names, match[1])
	}
	return names
}

// isKeyword reports whether gdb takes a name for an intrinsic.
func (d *Debugger) isKeyword(name string) bool {
	_, err := d.send("-data-evaluate-expression --language fortran %s", mi.Quote(fmt.Sprintf("sizeof(%s)", name)))
	return mentions(err, "syntax error")
}

// outputAsFortran returns the output of a console command that needs no frame.
func (d *Debugger) outputAsFortran(command string) string {
	r, _ := d.send("-interpreter-exec --language fortran console %s", mi.Quote(command))
	return r.output
}
