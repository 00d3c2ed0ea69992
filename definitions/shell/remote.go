package shell

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Quote returns words as sh code that needs nothing defined first.
func Quote(words []Word) string {
	required := func(name string) string { return `"${` + name + `:?}"` }
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word.write(shellescape.Quote, required, shellescape.Quote)
		if quoted[i] == "" {
			quoted[i] = "''"
		}
	}
	return strings.Join(quoted, " ")
}

// AnyShell returns a command as one line that means the same to every login shell. csh and fish
// misread line breaks, ! or \ even within quotes, so such a command reaches sh through printf.
func AnyShell(words []Word) string {
	code := Quote(words)
	isMisread := func(c rune) bool { return c < ' ' || c == '!' || c == '\\' }
	if len(Variables(words...)) == 0 && !strings.ContainsFunc(code, isMisread) {
		return code
	}
	var format strings.Builder
	for _, c := range []byte(code) {
		if c < ' ' || c > '~' || strings.IndexByte("!\\'\"`$%", c) >= 0 {
			fmt.Fprintf(&format, `\%03o`, c)
		} else {
			format.WriteByte(c)
		}
	}
	return `sh -c 'eval "$(printf "exec ` + format.String() + `")"'`
}
