package compiler

import (
	"regexp"
	"strings"
)

// compilerNames matches the names of compilers, and of the variables that hold them.
const compilerNames = `\w*(cc|CC|cxx|CXX|\+\+|f77|f90|f95|fort|fortran|ftn)|c89|c99|FC|clang`

// compilerOrFlags matches a variable of flags, or a compiler that is given by name, path or variable.
var compilerOrFlags = regexp.MustCompile(`FLAGS$|^(.*/|\$\{?)?(` + compilerNames + `)\}?$`)

var shellWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)

// Options returns the words of shell code that may be a compiler's: those after its name, and those
// in a value such as CFLAGS='-g -p'. The -p of mkdir, the -s of make and the -G of cmake are not.
func Options(code string) (words []string) {
	unquote := strings.NewReplacer(`"`, "", "'", "")
	for _, command := range strings.FieldsFunc(code, func(c rune) bool { return strings.ContainsRune(";&|\n", c) }) {
		compiles := false
		for _, word := range shellWord.FindAllString(command, -1) {
			word = unquote.Replace(word)
			name, value, assigns := strings.Cut(word, "=")
			switch {
			case assigns && compilerOrFlags.MatchString(name):
				words = append(words, strings.Fields(value)...)
			case compiles || !assigns && compilerOrFlags.MatchString(word):
				compiles = true
				words = append(words, word)
			}
		}
	}
	return words
}
