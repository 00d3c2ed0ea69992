// Package symbol finds the bare function in the names that compilers and profilers make.
package symbol

import (
	"path"
	"regexp"
	"strings"
)

var (
	// GCC names the copies that it optimizes, and the linker appends versions.
	copyOrVersion = regexp.MustCompile(
		`(?: \[clone [^\]]*\]|\.(?:constprop|isra|part|cold|lto_priv)(?:\.\d+)?|@@?[A-Z][A-Z0-9_.]*)+$`)
	// TAU's source instrumentation ends a C function's signature with its language.
	qualifiers = regexp.MustCompile(`\)(?: +(?:const|volatile|&&?|C))+$`)
	// gfortran writes __module_MOD_name, and Intel's compilers module_mp_name_.
	gnuModule   = regexp.MustCompile(`^__(\w+?)_MOD_(\w+)$`)
	intelModule = regexp.MustCompile(`^(\w+?)_mp_(\w+)_$`)
	fortranFile = regexp.MustCompile(`(?i)^\.f(?:or|tn|pp|\d\d)?$`)
	operator    = regexp.MustCompile(`\boperator\b`)
)

// Bare removes the return type, the parameters and a compiler's decoration. It keeps namespaces,
// classes and template arguments, and writes a Fortran module's procedure as module::name.
func Bare(name, file string) string {
	bare := withoutSignature(copyOrVersion.ReplaceAllString(name, ""))
	if found := gnuModule.FindStringSubmatch(bare); found != nil {
		return found[1] + "::" + found[2]
	}
	if fortranFile.MatchString(path.Ext(file)) && bare != "MAIN__" {
		if found := intelModule.FindStringSubmatch(bare); found != nil {
			return found[1] + "::" + found[2]
		}
		bare = strings.TrimSuffix(bare, "_")
	}
	if bare == "" {
		return name
	}
	return bare
}

func withoutSignature(name string) string {
	signature := qualifiers.ReplaceAllString(name, ")")
	open := Opening(signature)
	// "(below main)" and "phase (first)" have no parameters, and perf writes "operator()" without them.
	if open <= 0 || strings.HasSuffix(signature, "operator()") {
		return name
	}
	function := signature[:open]
	if strings.HasSuffix(function, " ") {
		return name
	}
	head := function
	if at := operator.FindStringIndex(function); at != nil {
		head = function[:at[0]]
	}
	start, depth := 0, 0
	for i := range len(head) {
		switch head[i] {
		case '<', '(', '{', '[':
			depth++
		case '>', ')', '}', ']':
			depth--
		case ' ':
			// A lambda is named within its function, as in "f() const::{lambda()#1}".
			if depth == 0 && !strings.HasPrefix(head[i:], " const::") {
				start = i + 1
			}
		}
	}
	return strings.TrimLeft(function[start:], "*&")
}

// Opening returns the index of the parenthesis that the last byte of text closes, or -1.
func Opening(text string) int {
	if !strings.HasSuffix(text, ")") {
		return -1
	}
	depth := 0
	for i := len(text) - 1; i >= 0; i-- {
		switch text[i] {
		case ')':
			depth++
		case '(':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}
