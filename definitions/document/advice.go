package document

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"slipway/definitions/fault"
)

// SaveAsUTF8 is the advice for a file in an encoding that is not read.
const SaveAsUTF8 = "save the file as UTF-8"

// advice holds, for the TOML library's words about a character, what the author can do. The first match applies.
var advice = []struct{ message, remedy string }{
	{`invalid UTF-8|NULL bytes|'0x00'`, SaveAsUTF8},
	{`'0x0d'`, "end the lines with LF or CRLF, not with CR alone"},
	{`'[“”„‘’]'`, "use straight quotes"},
	{`'\\u(00a0|202f)'`, "that is a no-break space, so type a plain one"},
	{`'\\u(feff|200b)'`, "that character is invisible, so type the line again"},
	{`invalid escape|hexadecimal digits after`, `put a path with backslashes in single quotes, as in 'C:\work'`},
	{
		`expected value but found ['"][^\\]|floats must start with a digit`,
		"text goes in quotes, and true and false in lower case",
	},
}

func withAdvice(message string) string {
	for _, entry := range advice {
		if regexp.MustCompile(entry.message).MatchString(message) {
			return message + "; " + entry.remedy
		}
	}
	return message
}

// CheckPath refuses what TOML makes of "C:\temp\new", in which \t and \n are a tab and a line break.
func CheckPath(key, path string) (problems fault.Problems) {
	if strings.ContainsFunc(path, unicode.IsControl) {
		problems.Add(key,
			`%.100q holds a control character, since \ starts an escape in double quotes; use single quotes, or /`, path)
	}
	return problems
}

// Misnamed returns a clause about a file that was probably meant to be NAME.toml
// in one of the folders, or else "". Notepad adds .txt, which Explorer hides.
func Misnamed(name string, folders ...string) string {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			ending, found := strings.CutPrefix(strings.ToLower(entry.Name()), strings.ToLower(name))
			if found && (ending == ".toml.txt" || ending == ".tml") {
				return "; rename " + filepath.Join(folder, entry.Name()) + " to " + name + ".toml"
			}
		}
	}
	return ""
}
