package template

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"slipway/definitions/shell"
)

const (
	printerName = "_print"
	anyNumber   = -1
)

// function is one entry of the template library; docs/definitions.md lists them.
type function struct {
	arguments int
	// seesUnset exempts the function from the rule that an unset argument makes
	// the result unset.
	seesUnset bool
	call      func(args []any) (any, error)
}

var functions = map[string]function{
	"when":  {arguments: 1, call: when},
	"set":   {arguments: 1, seesUnset: true, call: func(a []any) (any, error) { return !isUnset(a[0]), nil }},
	"list":  {arguments: anyNumber, seesUnset: true, call: concatenate},
	"count": {arguments: 1, seesUnset: true, call: func(a []any) (any, error) { return int64(len(List(a[0]))), nil }},
	"join":  {arguments: 2, call: join},
	"printf": {arguments: anyNumber, call: func(a []any) (any, error) {
		if len(a) == 0 {
			return nil, errors.New("needs a format")
		}
		return fromWord(shell.Word(fmt.Sprintf(text(a[0]), a[1:]...))), nil
	}},

	"env": onText(1, func(a []string) (any, error) {
		if !shell.IsVariableName(a[0]) {
			return nil, fmt.Errorf("%q is not the name of a variable", a[0])
		}
		return shell.Variable(a[0]), nil
	}),
	"verbatim": onText(1, func(a []string) (any, error) { return shell.Verbatim(shell.Word(a[0]).Text()), nil }),
	"lower":    onText(1, func(a []string) (any, error) { return strings.ToLower(a[0]), nil }),
	"upper":    onText(1, func(a []string) (any, error) { return strings.ToUpper(a[0]), nil }),
	"base":     onText(1, func(a []string) (any, error) { return path.Base(a[0]), nil }),
	"hostlist": onText(1, func(a []string) (any, error) { return expandHostlist(a[0]) }),
	"prefix":   onText(2, func(a []string) (any, error) { return a[0] + a[1], nil }),
	"suffix":   onText(2, func(a []string) (any, error) { return a[1] + a[0], nil }),
	"first":    onText(2, first),
	"match":    withPattern(2, func(re *regexp.Regexp, a []string) any { return captures(re, a[0], 1) }),
	"matchAll": withPattern(2, func(re *regexp.Regexp, a []string) any { return captures(re, a[0], -1) }),
	"replace":  withPattern(3, func(re *regexp.Regexp, a []string) any { return re.ReplaceAllString(a[1], a[0]) }),

	"add":   arithmetic(func(a, b int64) int64 { return a + b }),
	"sub":   arithmetic(func(a, b int64) int64 { return a - b }),
	"mul":   arithmetic(func(a, b int64) int64 { return a * b }),
	"div":   arithmetic(func(a, b int64) int64 { return a / b }),
	"divUp": arithmetic(func(a, b int64) int64 { return (a + b - 1) / b }),
	"mod":   arithmetic(func(a, b int64) int64 { return a % b }),
	"gt":    comparison(func(a, b int64) bool { return a > b }),
	"ge":    comparison(func(a, b int64) bool { return a >= b }),
	"lt":    comparison(func(a, b int64) bool { return a < b }),
	"le":    comparison(func(a, b int64) bool { return a <= b }),
	"sum":   {arguments: 1, call: sum},
	"hms":   {arguments: 1, call: hms},
	"size":  {arguments: 2, call: size},
}

// functionsIn returns the functions that source may call. Binding only those
// keeps a definition with a hundred templates quick to load.
func functionsIn(source string, printer func(any) (string, error)) template.FuncMap {
	bound := template.FuncMap{printerName: printer}
	for name, f := range functions {
		if strings.Contains(source, name) {
			bound[name] = func(args ...any) (any, error) {
				if !f.seesUnset && slices.ContainsFunc(args, isUnset) {
					return nil, nil
				}
				return f.call(args)
			}
		}
	}
	return bound
}

func isUnset(value any) bool {
	items, isList := value.([]any)
	return value == nil || (isList && len(items) == 0) || value == "" || value == shell.Word("")
}

// List returns the items of a list, or a single value as a list of one.
func List(value any) []any {
	if items, ok := value.([]any); ok || isUnset(value) {
		return items
	}
	return []any{value}
}

func text(value any) string {
	switch typed := value.(type) {
	case string:
		return typed
	case shell.Word:
		return string(typed)
	}
	return fmt.Sprint(value)
}

// fromWord keeps plain text a string, which eq can compare.
func fromWord(word shell.Word) any {
	if strings.Contains(string(word), "\x00") {
		return word
	}
	return string(word)
}

// when makes the text around it depend on a condition: it prints nothing, or is unset.
func when(a []any) (any, error) {
	if truth, _ := template.IsTrue(a[0]); truth {
		return nothing{}, nil
	}
	return nil, nil
}

type nothing struct{}

func (nothing) String() string { return "" }

func concatenate(a []any) (any, error) {
	var items []any
	for _, value := range a {
		items = append(items, List(value)...)
	}
	return items, nil
}

func join(a []any) (any, error) {
	var parts []string
	for _, item := range List(a[1]) {
		parts = append(parts, text(item))
	}
	return fromWord(shell.Word(strings.Join(parts, text(a[0])))), nil
}

// onText makes a function of text. Given a list as its last argument, it works on each item.
func onText(arguments int, call func([]string) (any, error)) function {
	return function{arguments: arguments, call: func(a []any) (any, error) {
		texts := make([]string, len(a))
		for i, value := range a[:len(a)-1] {
			texts[i] = text(value)
		}
		var results []any
		for _, item := range List(a[len(a)-1]) {
			texts[len(a)-1] = text(item)
			result, err := call(texts)
			if err != nil {
				return nil, err
			}
			if plain, ok := result.(string); ok {
				result = fromWord(shell.Word(plain))
			}
			results = append(results, List(result)...)
		}
		if len(results) == 1 {
			return results[0], nil
		}
		return results, nil
	}}
}

var patterns sync.Map

func withPattern(arguments int, call func(*regexp.Regexp, []string) any) function {
	return onText(arguments, func(a []string) (any, error) {
		cached, ok := patterns.Load(a[0])
		if !ok {
			compiled, err := regexp.Compile(a[0])
			if err != nil {
				return nil, err
			}
			cached, _ = patterns.LoadOrStore(a[0], compiled)
		}
		return call(cached.(*regexp.Regexp), a[1:]), nil
	})
}

// captures returns, for each match, its first group that took part, or all of it.
func captures(re *regexp.Regexp, subject string, most int) any {
	var found []any
	for _, match := range re.FindAllStringSubmatch(subject, most) {
		groups := match[min(1, len(match)-1):]
		if i := slices.IndexFunc(groups, func(group string) bool { return group != "" }); i >= 0 {
			found = append(found, groups[i])
		}
	}
	return found
}

func first(a []string) (any, error) {
	most, err := strconv.Atoi(a[0])
	if characters := []rune(a[1]); err == nil && most >= 0 && len(characters) > most {
		return string(characters[:most]), nil
	}
	return a[1], err
}
