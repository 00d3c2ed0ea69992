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
	// emptyAt counts from 1 to an argument that may be empty text without being unset.
	emptyAt int
	// takesPattern is whether the first argument is a regular expression.
	takesPattern bool
	call         func(args []any) (any, error)
}

func (f function) allowingEmpty(position int) function {
	f.emptyAt = position
	return f
}

func (f function) apply(args ...any) (any, error) {
	for i, argument := range args {
		if !f.seesUnset && isUnset(argument) && (i+1 != f.emptyAt || argument != "") {
			return nil, nil
		}
		if err := refuseNUL(argument); err != nil {
			return nil, err
		}
	}
	return f.call(args)
}

var functions = map[string]function{
	"when":  {arguments: 1, call: when},
	"set":   {arguments: 1, seesUnset: true, call: func(a []any) (any, error) { return !isUnset(a[0]), nil }},
	"list":  {arguments: anyNumber, seesUnset: true, call: concatenate},
	"count": {arguments: 1, seesUnset: true, call: func(a []any) (any, error) { return int64(len(List(a[0]))), nil }},
	"join":  {arguments: 2, emptyAt: 1, call: join},
	"print": {arguments: anyNumber, call: func(a []any) (any, error) { return join([]any{"", a}) }},
	"printf": {arguments: anyNumber, call: func(a []any) (any, error) {
		if len(a) == 0 {
			return nil, errors.New("needs a format")
		}
		return fromWord(shell.Word(fmt.Sprintf(text(a[0]), a[1:]...))), nil
	}},

	"quote":   asCode(shell.Quote),
	"command": asCode(shell.AnyShell),

	"env": onText(1, func(a []string) (any, error) {
		if !shell.IsVariableName(a[0]) {
			return nil, fmt.Errorf("%q is not the name of a variable", a[0])
		}
		return shell.Variable(a[0]), nil
	}),
	"path":     onText(1, func(a []string) (any, error) { return shell.Path(shell.Word(a[0]).Text()), nil }),
	"verbatim": onText(1, func(a []string) (any, error) { return shell.Verbatim(shell.Word(a[0]).Text()), nil }),
	"lower":    onText(1, func(a []string) (any, error) { return aroundMarks(a[0], strings.ToLower), nil }),
	"upper":    onText(1, func(a []string) (any, error) { return aroundMarks(a[0], strings.ToUpper), nil }),
	"base":     onText(1, func(a []string) (any, error) { return path.Base(a[0]), nil }),
	"hostlist": onText(1, func(a []string) (any, error) { return expandHostlist(a[0]) }),
	"prefix":   onText(2, func(a []string) (any, error) { return a[0] + a[1], nil }),
	"suffix":   onText(2, func(a []string) (any, error) { return a[1] + a[0], nil }),
	"first":    onText(2, first),
	"match":    withPattern(2, func(re *regexp.Regexp, a []string) any { return captures(re, a[0], 1) }),
	"matchAll": withPattern(2, func(re *regexp.Regexp, a []string) any { return captures(re, a[0], -1) }),
	"replace":  replace,
	"percent":  {arguments: 2, call: percent},

	"lookup":  {arguments: 2, call: lookup},
	"rewrite": {arguments: 2, call: rewrite},

	"add":     arithmetic(func(a, b int64) int64 { return a + b }),
	"sub":     arithmetic(func(a, b int64) int64 { return a - b }),
	"mul":     arithmetic(func(a, b int64) int64 { return a * b }),
	"div":     arithmetic(func(a, b int64) int64 { return a / b }),
	"divUp":   arithmetic(func(a, b int64) int64 { return (a + b - 1) / b }),
	"mod":     arithmetic(func(a, b int64) int64 { return a % b }),
	"gt":      comparison(func(order int) bool { return order > 0 }),
	"ge":      comparison(func(order int) bool { return order >= 0 }),
	"lt":      comparison(func(order int) bool { return order < 0 }),
	"le":      comparison(func(order int) bool { return order <= 0 }),
	"sum":     {arguments: 1, call: sum},
	"hms":     {arguments: 1, call: hms},
	"seconds": {arguments: 1, call: seconds},
	"bytes":   {arguments: 1, call: inBytes},
	"size":    {arguments: 2, call: size},
}

var replace = withPattern(3, func(re *regexp.Regexp, a []string) any {
	return re.ReplaceAllString(a[1], a[0])
}).allowingEmpty(2)

// functionsIn returns the functions that source may call. Binding only those
// keeps a definition with a hundred templates quick to load.
func functionsIn(source string, printer func(any) (string, error)) template.FuncMap {
	bound := template.FuncMap{printerName: printer}
	for name, f := range functions {
		if strings.Contains(source, name) {
			bound[name] = f.apply
		}
	}
	return bound
}

func isUnset(value any) bool {
	switch typed := value.(type) {
	case []any:
		return len(typed) == 0
	case Data:
		return len(typed) == 0
	}
	return value == nil || value == "" || value == shell.Word("")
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
	case float64:
		// Few tools read 1e+06.
		return strconv.FormatFloat(typed, 'f', -1, 64)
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

// asCode makes a function that writes a list as one text for a shell.
func asCode(write func([]shell.Word) string) function {
	return function{arguments: 1, call: func(a []any) (any, error) {
		var words []shell.Word
		for _, item := range List(a[0]) {
			words = append(words, shell.Word(text(item)))
		}
		return write(words), nil
	}}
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
			for _, each := range List(result) {
				results = append(results, fromWord(shell.Word(text(each))))
			}
		}
		if len(results) == 1 {
			return results[0], nil
		}
		return results, nil
	}}
}

var patterns sync.Map

func withPattern(arguments int, call func(*regexp.Regexp, []string) any) function {
	f := onText(arguments, func(a []string) (any, error) {
		cached, ok := patterns.Load(a[0])
		if !ok {
			compiled, err := regexp.Compile(a[0])
			if err != nil {
				return nil, err
			}
			cached, _ = patterns.LoadOrStore(a[0], compiled)
		}
		result := call(cached.(*regexp.Regexp), a[1:])
		for _, item := range List(result) {
			if !marksAreFrom(text(item), strings.Join(a, "")) {
				return nil, fmt.Errorf("would change the name of a variable in %s", shell.Word(a[len(a)-1]).Text())
			}
		}
		return result, nil
	})
	f.takesPattern = true
	return f
}

// marksAreFrom reports whether each mark in result is a whole one from source.
func marksAreFrom(result, source string) bool {
	if !strings.Contains(result, "\x00") {
		return true
	}
	known := anyMark.FindAllString(source, -1)
	isNew := func(mark string) bool { return !slices.Contains(known, mark) }
	return strings.Count(result, "\x00")%2 == 0 && !slices.ContainsFunc(anyMark.FindAllString(result, -1), isNew)
}

// aroundMarks changes a word's literal text, and leaves its variables alone.
func aroundMarks(word string, change func(string) string) string {
	parts := strings.Split(word, "\x00")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = change(parts[i])
	}
	return strings.Join(parts, "\x00")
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
		kept := string(characters[:most])
		if strings.Count(kept, "\x00")%2 == 1 {
			// Half of a variable's name would be another variable.
			kept = kept[:strings.LastIndex(kept, "\x00")]
		}
		return kept, nil
	}
	return a[1], err
}
