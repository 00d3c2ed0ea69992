package dap

import (
	"fmt"
	"strings"
	"unicode/utf16"

	godap "github.com/google/go-dap"
)

func completions(r *request, c *session, a *godap.CompletionsArguments) work {
	line := 0
	if a.Line > 0 {
		line = a.Line - 1 + r.lineShift()
	}
	firstColumn := r.firstColumn()
	typed := textBefore(a.Text, line, a.Column-firstColumn)
	wait := c.Complete(typed, r.selection(a.FrameId))
	return func() (any, error) {
		targets := []object{}
		for i, found := range wait(r.ctx) {
			kept := units(typed[:len(typed)-min(found.Length, len(typed))])
			targets = append(targets, object{
				"label":    found.Text,
				"sortText": fmt.Sprintf("%05d", i),
				"start":    firstColumn + kept,
				"length":   units(typed) - kept,
			})
		}
		return object{"targets": targets}, r.ctx.Err()
	}
}

// textBefore returns the start of one of a text's lines. Both count from 0, and the column in units of UTF-16.
func textBefore(text string, line, column int) string {
	lines := strings.Split(text, "\n")
	encoded := utf16.Encode([]rune(lines[min(max(line, 0), len(lines)-1)]))
	return string(utf16.Decode(encoded[:min(max(column, 0), len(encoded))]))
}

// units returns the length of a text as the protocol counts it.
func units(text string) int { return len(utf16.Encode([]rune(text))) }

func (s *server) firstColumn() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client.ColumnsStartAt1 {
		return 1
	}
	return 0
}
