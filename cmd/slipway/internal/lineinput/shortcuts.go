package lineinput

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	ctrlR = 18
	// mostListed is the number of completions that are shown.
	mostListed = 60
)

// shortcuts gives Tab and Ctrl-R their meanings within one line.
type shortcuts struct {
	editor   io.Writer
	history  *history
	complete func(text string) (start int, words []string)

	// sought is what Ctrl-R looks for, found the line that it last gave, and age where it goes on from there.
	sought, found string
	age           int
}

// press is the editor's AutoCompleteCallback.
func (s *shortcuts) press(line string, cursor int, key rune) (newLine string, newCursor int, handled bool) {
	switch key {
	case '\t':
		completed := s.completeWord(line[:cursor])
		return completed + line[cursor:], len(completed), true
	case ctrlR:
		found := s.searchBack(line)
		return found, len(found), true
	}
	return "", 0, false
}

// completeWord adds what all completions have in common, and lists them if that is nothing.
func (s *shortcuts) completeWord(text string) string {
	start, words := s.complete(text)
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	if len(words) == 0 {
		return text
	}
	common := words[0]
	for !strings.HasPrefix(words[len(words)-1], common) || !utf8.ValidString(common) {
		common = common[:len(common)-1]
	}
	if len(words) == 1 || len(common) > len(text)-start {
		return text[:start] + common
	}
	list := strings.Join(words[:min(len(words), mostListed)], "  ")
	if len(words) > mostListed {
		list += fmt.Sprintf("  and %d more", len(words)-mostListed)
	}
	_, _ = io.WriteString(s.editor, list+"\n")
	return text
}

// searchBack returns the latest line of the history that has what was typed, and an earlier one each further time.
func (s *shortcuts) searchBack(line string) string {
	if line != s.found {
		s.sought, s.age = line, 0
	}
	for ; s.age < s.history.Len(); s.age++ {
		if earlier := s.history.At(s.age); earlier != line && strings.Contains(earlier, s.sought) {
			s.found = earlier
			return earlier
		}
	}
	return line
}
