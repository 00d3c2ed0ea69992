package gdb

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxValue bounds the text of one value.
const maxValue = 16 << 10

// readable writes bytes that are not UTF-8 as C does, because JSON would lose them.
func readable(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var b strings.Builder
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		if c == utf8.RuneError && size == 1 {
			fmt.Fprintf(&b, `\%03o`, text[0])
		} else {
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}

// printed makes a value of gdb's fit to show. In the C locale, which is usual in a batch job,
// gdb writes every letter beyond ASCII as octal escapes.
func printed(value string) string {
	var b strings.Builder
	for value != "" {
		// A letter is kept whole, but bytes that are not UTF-8 may never start another.
		if b.Len() >= maxValue && utf8.RuneStart(value[0]) || b.Len() >= maxValue+utf8.UTFMax {
			return readable(b.String()) + "..."
		}
		if c, size := utf8.DecodeRune(escapedBytes(value)); size > 1 && unicode.IsPrint(c) {
			b.WriteRune(c)
			value = value[4*size:]
			continue
		}
		size := 1
		if strings.HasPrefix(value, `\\`) {
			size = 2
		}
		b.WriteString(value[:size])
		value = value[size:]
	}
	return readable(b.String())
}

// escapedBytes decodes the octal escapes at the start of a text, up to the length of one character.
func escapedBytes(text string) (decoded []byte) {
	for ; len(text) >= 4 && text[0] == '\\' && len(decoded) < utf8.UTFMax; text = text[4:] {
		c, err := strconv.ParseUint(text[1:4], 8, 8)
		if err != nil {
			break
		}
		decoded = append(decoded, byte(c))
	}
	return decoded
}

// oneLine is for an expression, which gdb's parsers would end at a line break.
func oneLine(expression string) string {
	return strings.NewReplacer("\n", " ", "\r", " ").Replace(expression)
}

func isNameCharacter(c rune) bool {
	return c == '_' || c == '$' || unicode.IsLetter(c) || unicode.IsDigit(c)
}

// operand puts an expression in brackets, unless it is one to which a subscript or member can be added.
func operand(expression string) string {
	depth := 0
	for _, c := range expression {
		switch {
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case depth == 0 && !isNameCharacter(c) && c != '.' && c != ':':
			return "(" + expression + ")"
		}
	}
	// This may be a cast.
	if strings.HasPrefix(expression, "(") {
		return "(" + expression + ")"
	}
	return expression
}

// closingBracket returns the index of the bracket that closes the one with which a text begins, or else 0.
func closingBracket(text string) int {
	var awaited []byte
	var quote byte
	for i, c := range []byte(text) {
		switch {
		case c == '(' && quote == 0:
			awaited = append(awaited, ')')
		case c == '[' && quote == 0:
			awaited = append(awaited, ']')
		case len(awaited) == 0:
			return 0
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == ')' || c == ']':
			if c != awaited[len(awaited)-1] {
				return 0
			}
			awaited = awaited[:len(awaited)-1]
			if len(awaited) == 0 {
				return i
			}
		}
	}
	return 0
}

// changesState reports whether an expression assigns, or runs a shell. gdb itself refuses function calls.
func changesState(expression string) bool {
	var quote byte
	for i := 0; i < len(expression); i++ {
		rest := expression[i:]
		starts := func(prefix string) bool { return strings.HasPrefix(rest, prefix) }
		switch {
		case quote != 0 && rest[0] == '\\':
			i++
		case quote != 0:
			if rest[0] == quote {
				quote = 0
			}
		case rest[0] == '"' || rest[0] == '\'':
			quote = rest[0]
		case starts("++") || starts("--") || starts("<<=") || starts(">>=") || starts("$_shell"):
			return true
		case starts("==") || starts("!=") || starts("<=") || starts(">="):
			i++
		case rest[0] == '=':
			return true
		}
	}
	return false
}
