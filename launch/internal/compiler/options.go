package compiler

import (
	"regexp"
	"strings"
)

var compilerOrFlags = regexp.MustCompile(`FLAGS$|^(.*/|\$\{?)?(\w*(cc|CC|cxx|CXX|\+\+|f77|f90|f95|fort|fortran|ftn)|c89|c99|FC|clang)\}?$`)

var shellWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)

// Options returns the words of shell code that may be a compiler's: those after its name, and those
// in a value such as CFLAGS='-g -p'. The -p of mkdir, the -s of make and the -G of cmake are not.
func Options(code string) (words []string) {
	unquote := strings.NewReplacer(`"`, "", "'", "")
	for _, command := range strings.FieldsFunc(code, func(c rune) bool { return strings.ContainsRune(";&|\n", c) }) {
		compiles := false
		for _, word := range shellWord.FindAllString(command, -1) {
			word = unquote.Replace(word)
			if name, value, assigns := strings.Cut(word, "="); assigns && compilerOrFlags.MatchString(name) {
				words = append(words, strings.Fields(value)...)
			} else if compiles = compiles || (!assigns && compilerOrFlags.MatchString(word)); compiles {
				words = append(words, word)
			}
		}
	}
	return words
}
