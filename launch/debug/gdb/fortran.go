package gdb

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"slipway/launch/debug/gdb/internal/mi"
)

// This file turns an expression of Fortran into one that gdb reads as the compiler would. Left alone, gdb:
//
//   - takes a module's variable called step or time for the C library's function;
//   - knows neither inherited components nor those of a polymorphic variable;
//   - takes a scalar pointer or allocatable, and a string of deferred length, for an address;
//   - gives the wrong element of an array whose extents are missing, or whose stride is negative;
//   - shows an array with what bounds the stack happens to hold, until the procedure has worked them out;
//   - in version 13, misses what a used module has used, and cannot read a name such as rank or size.
//
// gfortran gives an array of strings of assumed or deferred length a type with no name. gdb 13 crashes when it is to
// write that type, or a list of components with it, as Fortran. So types are first looked at as C.

const (
	errUnassociated = constantError("not allocated or associated")
	errNoBounds     = constantError("an array whose bounds are optimized out")
	errEmptyString  = constantError("an empty string")
	errNoType       = constantError("an array whose type the debug information lacks; look at it in the caller")
	errUnready      = constantError("its size is not known until the procedure's first statement")

	pointerType  = "PTR TO -> ( "
	namelessType = "Type"
	// assumedStrings begins gdb 13's type of an array of strings of assumed length, if it has bounds of its own.
	assumedStrings = "character*(*) ("
	// classType begins the type in which gfortran keeps a polymorphic variable, as the component _data.
	classType = "Type __class_"
)

// fortranToken matches a string, an operator such as .and., a number, a name, or else one character.
var fortranToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?is:'[^']*'|"[^"]*"|\.(?:and|or|xor|not|n?eqv|eq|ne|[lg][te]|true|false)\.|` +
		`\d\w*(?:\.\d*[ed][-+]?\d+)?|[a-z_$][\w$]*(?:::[a-z_]\w*)*|.)`)
})

func isFortranOperator(token string) bool { return len(token) > 1 && token[0] == '.' }

// isFortranName takes a token in lower case.
func isFortranName(token string) bool { return token[0] == '_' || 'a' <= token[0] && token[0] <= 'z' }

// framed is a text whose meaning depends on a frame.
type framed struct {
	at   Place
	text string
}

// fortranFacts holds what gdb has said since the process stopped.
type fortranFacts struct {
	frames map[Place]bool
	// variables has gdb's name for each variable, and types the type of each path.
	variables, types map[framed]string
	arrays           map[framed]rawArray
	// unready has the variables of each frame whose bounds or length cannot be trusted yet.
	unready map[Place][]string
}

//go:embed fortran.py
var fortranFunctions string

// hasFortranFunctions defines the functions of fortran.py, and reports whether this gdb has the Python for them.
func (d *Debugger) hasFortranFunctions() bool {
	if d.values.fortranFunctions == nil {
		_, err := d.send("%s", cli("python exec("+strconv.Quote(fortranFunctions)+", {})"))
		d.values.fortranFunctions = new(err == nil)
	}
	return *d.values.fortranFunctions
}

func (d *Debugger) isFortran(at Place) bool {
	facts := &d.values.fortran
	if facts.frames == nil {
		*facts = fortranFacts{
			frames:    map[Place]bool{},
			variables: map[framed]string{},
			types:     map[framed]string{},
			arrays:    map[framed]rawArray{},
			unready:   map[Place][]string{},
		}
	}
	fortran, known := facts.frames[at]
	if !known {
		said, _ := d.outputIn(at, "show language")
		fortran = strings.Contains(said, "fortran")
		facts.frames[at] = fortran
	}
	return fortran
}

// translate returns an expression as gdb must be given it. The result holds until the process goes on.
func (d *Debugger) translate(at Place, expression string) (string, error) {
	if !d.isFortran(at) {
		return expression, nil
	}
	return translator{d, at}.expression(expression)
}

// componentNodes lists the components of a node of a derived type.
func (d *Debugger) componentNodes(owner *node, start, count int) (nodes []*node, err error) {
	path, err := d.translate(owner.at, owner.Expression)
	if err != nil {
		return nil, err
	}
	names, _, err := translator{d, owner.at}.components(path)
	for _, name := range window(names, start, count) {
		nodes = append(nodes, d.describe(owner.at, name, owner.Expression+"%"+name))
	}
	return nodes, err
}

// translator translates for one frame. A path is the translation of a variable, or of a part of one.
type translator struct {
	*Debugger
	at Place
}

func (t translator) expression(text string) (string, error) {
	translated := ""
	for text != "" {
		token := fortranToken().FindString(text)
		text = text[len(token):]
		if isFortranOperator(token) {
			// gdb would read 5.and. as a number.
			token = " " + token + " "
		}
		if strings.HasSuffix(translated, "%") {
			// It is a component of something other than a variable.
			translated += token
			continue
		}
		path, err := t.variable(token)
		if err != nil {
			return "", err
		}
		// An intrinsic keeps its meaning, although some module may have a scalar of its name.
		if path == "" || strings.HasPrefix(text, "(") && t.isNumber(path) {
			translated += token
			continue
		}
		path, text, err = t.designator(path, text)
		asPointer := strings.HasSuffix(strings.ToLower(strings.TrimRight(translated, "( ")), "associated")
		if err == nil && !asPointer {
			path, err = t.operand(path)
		}
		if err != nil {
			return "", err
		}
		switch {
		case translated == "*":
			// Those who know gdb write *p for the target.
			translated = ""
		case strings.HasSuffix(translated, ":"):
			// gdb would read the colon as part of a name.
			translated += " "
		}
		translated += path
	}
	return translated, nil
}

// variable returns the path of a token that is the name of a variable, and otherwise nothing.
func (t translator) variable(token string) (string, error) {
	// gdb's history has values such as $3.
	if strings.HasPrefix(token, resultPrefix) || token[0] == '$' && isInteger(token[1:]) {
		return token, nil
	}
	name := strings.ToLower(token)
	if !isFortranName(name) {
		return "", nil
	}
	if t.isUnready(name) {
		return "", errUnready
	}
	known := t.values.fortran.variables
	path := known[framed{t.at, name}]
	if path == "" {
		said, _ := t.outputIn(t.at, "info address "+name)
		path = variableIn(said)
	}
	if path == "" {
		var err error
		path, err = t.moduleVariable(name)
		if path == "" {
			return "", err
		}
	}
	known[framed{t.at, name}] = path
	if _, err := t.typeOf(path); mentions(err, "syntax error") {
		return t.byWayOfC(path)
	}
	return path, nil
}

func (t translator) isUnready(name string) bool {
	names, known := t.values.fortran.unready[t.at]
	if !known && t.hasFortranFunctions() {
		said, _ := t.outputIn(t.at, "slipway-unready")
		names = strings.Fields(said)
		t.values.fortran.unready[t.at] = names
	}
	return slices.Contains(names, name)
}

// moduleVariable returns the full name of the one variable that any module has under a name, if there is one.
func (t translator) moduleVariable(name string) (string, error) {
	found := t.inModules(name)
	if len(found) > 1 {
		return "", fmt.Errorf("several modules have %s; write %s", name, strings.Join(found, " or "))
	}
	return strings.Join(found, ""), nil
}

// designator adds to a path the subscripts and components at the start of a text, and returns the rest of the text.
func (t translator) designator(path, text string) (whole, rest string, err error) {
	for err == nil {
		next := strings.TrimLeft(text, " ")
		if end := closingBracket(next); end > 0 && next[0] == '(' {
			path, err = t.element(path, next[1:end])
			text = next[end+1:]
		} else if after, ok := strings.CutPrefix(next, "%"); ok {
			after = strings.TrimLeft(after, " ")
			text = strings.TrimLeftFunc(after, isNameCharacter)
			path, err = t.component(path, strings.ToLower(after[:len(after)-len(text)]))
		} else {
			return path, text, nil
		}
	}
	return "", "", err
}

func (t translator) element(array, subscripts string) (string, error) {
	array, err := t.target(array)
	if err != nil {
		return "", err
	}
	if typeName, _ := t.typeOf(array); strings.Contains(typeName, "*,") {
		return "", errors.New("the debug information lacks the extents of this array; look at it in the caller")
	}
	raw, err := t.rawArrayOf(array)
	if err != nil {
		return "", err
	}
	var path string
	if raw.bounds != nil {
		path, err = t.rawElement(array, raw, subscripts)
	} else {
		subscripts, err = t.expression(subscripts)
		path = array + "(" + subscripts + ")"
	}
	// An element is never a pointer or polymorphic, so target need not ask.
	t.values.fortran.types[framed{t.at, path}] = ""
	return path, err
}

func (t translator) component(owner, name string) (string, error) {
	whole, err := t.target(owner)
	for err == nil {
		path := whole + "%" + name
		var typeName string
		typeName, err = t.typeOf(path)
		if mentions(err, "syntax error") {
			path, err = t.keywordComponent(whole, name)
		}
		if typeName == pointerType+"character*0 )" {
			return t.deferredString(path, whole+"%_"+name+"_length")
		}
		if !mentions(err, "no member named") {
			return path, err
		}
		if names, extends, _ := t.components(whole); extends {
			whole, err = whole+"%"+names[0], nil
		}
	}
	return "", err
}

// keywordComponent returns the path of a component whose name gdb takes for an intrinsic.
func (t translator) keywordComponent(owner, name string) (string, error) {
	pointer, err := t.pointerTo(t.at, owner)
	if err != nil {
		return "", err
	}
	return t.byWayOfC(pointer + "->" + name)
}

// byWayOfC returns a path for what only gdb's parser of C can name.
func (t translator) byWayOfC(expression string) (string, error) {
	result := t.newResult()
	keep := func(value string) error {
		_, err := t.send("-data-evaluate-expression %s --language c %s", t.at.options(), mi.Quote(result+" = "+value))
		return err
	}
	if keep("&"+expression) == nil {
		return "(*" + result + ")", nil
	}
	// A variable in a register has no address.
	return result, keep(expression)
}

// components returns the names of a derived type's. If it extends another, the first holds what it has inherited.
func (t translator) components(path string) (names []string, extends bool, err error) {
	pointer, err := t.pointerTo(t.at, path)
	if err != nil {
		return nil, false, err
	}
	created, err := t.send("-var-create %s --language c - * %s", t.at.options(), pointer)
	if err != nil {
		return nil, false, err
	}
	object := mi.Quote(created.Str("name"))
	defer t.try("-var-delete %s", object)
	r, err := t.send("-var-list-children %s --language c --no-values %s", t.at.options(), object)
	for i, child := range r.Get("children").Parts {
		name := child.Str("exp")
		extends = extends || i == 0 && strings.TrimPrefix(child.Str("type"), "struct ") == name
		if !isCompilers(name) {
			names = append(names, name)
		}
	}
	return names, extends, err
}

// deferredString returns the path of a component's text. gfortran keeps its length in another component.
func (t translator) deferredString(pointer, length string) (string, error) {
	if err := t.checkAssociated(pointer); err != nil {
		return "", err
	}
	said, err := t.read(length)
	if said == "0" || said == "0x0" {
		return "", errEmptyString
	}
	return stringAt(pointer, said), err
}

func stringAt(address, length string) string {
	return "(*(character*)(" + address + ")@" + length + ")"
}

// operand is target for the end of a designator.
func (t translator) operand(path string) (string, error) {
	path, err := t.target(path)
	if err != nil {
		return "", err
	}
	if typeName, _ := t.typeOf(path); typeName != namelessType && !strings.HasPrefix(typeName, assumedStrings) {
		return path, nil
	}
	array, err := t.rawArrayOf(path)
	if err != nil {
		return "", err
	}
	return "", stringsError{array}
}

// target returns the path of what a polymorphic variable holds or a scalar pointer points to, and any other as it is.
func (t translator) target(path string) (string, error) {
	typeName, err := t.typeOf(path)
	switch {
	case mentions(err, "Lower bound may not be"):
		return "", errNoBounds
	case strings.HasPrefix(typeName, classType):
		return t.target(t.dynamicData(path))
	case strings.HasPrefix(typeName, pointerType) && !strings.HasPrefix(typeName, pointerType+"void"):
		return "(*(" + path + "))", t.checkAssociated(path)
	}
	return path, nil
}

// virtualTable finds the end of the name of a type's table, which is the module's name and then the type's.
var virtualTable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<\S*__vtab_([a-z0-9_]+)_([A-Z]\w*)>$`)
})

// dynamicData returns the path of what a polymorphic variable holds. That of a scalar is a pointer to the type that
// it has now, if gdb knows a type of that name and size.
func (t translator) dynamicData(class string) string {
	data := class + "%_data"
	if typeName, _ := t.typeOf(data); !strings.HasPrefix(typeName, pointerType) {
		return data
	}
	known := t.values.fortran.variables
	if known[framed{t.at, data}] == "" {
		known[framed{t.at, data}] = t.castToDynamicType(class, data)
	}
	return known[framed{t.at, data}]
}

func (t translator) castToDynamicType(class, data string) string {
	table, _ := t.read(class + "%_vptr")
	match := virtualTable().FindStringSubmatch(table)
	if match == nil {
		return data
	}
	name := match[1] + "::" + strings.ToLower(match[2])
	cast := fmt.Sprintf("((%s*)(%s))", name, data)
	if same, _ := t.read(fmt.Sprintf("sizeof(%s) == %s%%_vptr%%_size", name, class)); same != ".TRUE." {
		return data
	}
	t.values.fortran.types[framed{t.at, cast}] = pointerType + "Type " + name + " )"
	return cast
}

func (t translator) checkAssociated(pointer string) error {
	address, err := t.read(pointer)
	if address == "0x0" || strings.HasSuffix(address, " 0x0") {
		return errUnassociated
	}
	return err
}

func (t translator) isNumber(path string) bool {
	typeName, _ := t.typeOf(path)
	return numberOf(typeName) != notNumber
}

func (t translator) typeOf(path string) (typeName string, err error) {
	known := t.values.fortran.types
	typeName, ok := known[framed{t.at, path}]
	if ok {
		return typeName, nil
	}
	typeName, err = t.askType(path)
	if err == nil {
		known[framed{t.at, path}] = typeName
	}
	return typeName, err
}

// askType goes by way of a pointer, since whatis evaluates nothing, and fails where bounds or lengths lie in memory.
func (t translator) askType(path string) (string, error) {
	pointer, err := t.pointerTo(t.at, path)
	if hasNoAddress(err) {
		said, err := t.outputIn(t.at, "whatis "+path)
		return strings.TrimPrefix(said, "type = "), err
	}
	if err != nil {
		return "", err
	}
	asC, err := t.send("-interpreter-exec --language c console %s", mi.Quote("whatis "+pointer))
	if err != nil || strings.Contains(asC.output, "{...}") {
		return namelessType, err
	}
	said, err := t.outputIn(t.at, "whatis "+pointer)
	return strings.TrimSuffix(strings.TrimPrefix(said, "type = "+pointerType), " )"), err
}

// read evaluates a path, and calls no function in its subscripts.
func (t translator) read(path string) (string, error) {
	defer t.forbidCalls()()
	r, err := t.send("-data-evaluate-expression %s %s", t.at.options(), mi.Quote(path))
	return r.Str("value"), err
}

// isCompilers reports whether a name in Fortran is one that gfortran has made up, such as that of a string's length.
func isCompilers(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.HasPrefix(name, "__result")
}
