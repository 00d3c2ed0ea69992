package shell

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var bareInDirective = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// Directive returns words as the rest of a #PBS, #BSUB or #SBATCH line. The
// schedulers agree on plain quotes and on nothing else: each treats backslashes
// its own way and none has an escape for a line break. Text that plain quotes
// cannot carry is refused.
func Directive(words []Word) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		text := word.Text()
		switch {
		case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }):
			return "", fmt.Errorf("%q holds a line break or control character, which a directive cannot carry", text)
		case word == Verbatim(text), bareInDirective.MatchString(text):
			quoted[i] = text
		case strings.Contains(text, `\`):
			return "", fmt.Errorf("%q holds a backslash, which a directive cannot carry", text)
		case !strings.Contains(text, `"`):
			quoted[i] = `"` + text + `"`
		case !strings.Contains(text, `'`):
			quoted[i] = `'` + text + `'`
		default:
			return "", fmt.Errorf("%q holds both kinds of quote, which a directive cannot carry", text)
		}
	}
	return strings.Join(quoted, " "), nil
}

// Token is one word of a directive line.
type Token struct {
	// Text is the word without its quotes, and Source is the word as written.
	Text, Source string
}

// SplitDirective reads the rest of a directive line, up to a trailing comment.
// Only some schedulers let a backslash escape within quotes, so it does only where a quote would else stay open.
func SplitDirective(line string) ([]Token, error) {
	if tokens, err := splitDirective(line, false); err == nil {
		return tokens, nil
	}
	return splitDirective(line, true)
}

func splitDirective(line string, escapesInQuotes bool) ([]Token, error) {
	var tokens []Token
	for {
		line = strings.TrimLeft(line, " \t")
		if line == "" || line[0] == '#' {
			return tokens, nil
		}
		var text []byte
		var quote byte
		end := 0
		for ; end < len(line) && (quote != 0 || (line[end] != ' ' && line[end] != '\t')); end++ {
			switch c := line[end]; {
			case c == quote:
				quote = 0
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			case (quote == 0 || escapesInQuotes) && c == '\\' && end+1 < len(line):
				end++
				text = append(text, line[end])
			default:
				text = append(text, c)
			}
		}
		if quote != 0 {
			return nil, errors.New("a quote is not closed")
		}
		tokens = append(tokens, Token{Text: string(text), Source: line[:end]})
		line = line[end:]
	}
}

// Arguments returns a directive's words as command-line arguments: verbatim
// text is split as the scheduler would split it on a directive line.
func Arguments(words []Word) ([]Word, error) {
	var arguments []Word
	for _, word := range words {
		if word != Verbatim(word.Text()) {
			arguments = append(arguments, word)
			continue
		}
		tokens, err := SplitDirective(word.Text())
		if err != nil {
			return nil, fmt.Errorf("%q: %w", word.Text(), err)
		}
		for _, token := range tokens {
			arguments = append(arguments, Word(token.Text))
		}
	}
	return arguments, nil
}
