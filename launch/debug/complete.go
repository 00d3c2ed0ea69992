package debug

import (
	"context"
	"slices"
	"strings"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
)

// Complete proposes ends for the start of a line for Console, and returns the function that waits for them.
// One stopped rank answers for all. If none can, there are no proposals.
func (s *Session) Complete(typed string, selected *Selection) func(context.Context) []gdb.Completion {
	atOnce := func(found []gdb.Completion) func(context.Context) []gdb.Completion {
		return func(context.Context) []gdb.Completion { return found }
	}
	chosen, _, err := cutRanks(typed, true)
	if err != nil {
		return atOnce(nil)
	}
	if chosen != nil {
		_, typed, _ = strings.Cut(typed, "]")
	}
	typed = strings.TrimLeft(typed, " ")
	if verbs := completeVerb(typed); len(verbs) > 0 {
		return atOnce(verbs)
	}
	call := relay.CompleteExpression
	switch verb, rest, _ := strings.Cut(typed, " "); verb {
	case "-exec":
		call, typed = relay.CompleteCommand, rest
	case "-focus", "-hex", "-input", "-stacks":
		return atOnce(nil)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	stopped := slices.DeleteFunc(s.live(chosen), func(m *member) bool { return !isStopped(m) })
	if len(stopped) == 0 {
		return atOnce(nil)
	}
	m, question := stopped[0], relay.EvaluateParams{Text: typed}
	if selected != nil {
		question.Function = selected.Function
		if own := s.members[selected.Rank]; slices.Contains(stopped, own) {
			m, question.Place = own, &selected.Place
		}
	}
	wait := send(m, call, question)
	return func(ctx context.Context) []gdb.Completion {
		found, _ := wait(ctx)
		return found
	}
}

// completeVerb returns the console's commands that start with a text. They are the first words of its help.
func completeVerb(typed string) (found []gdb.Completion) {
	for line := range strings.Lines(help + "\n-help ") {
		verb, _, _ := strings.Cut(line, " ")
		if strings.HasPrefix(typed, "-") && strings.HasPrefix(verb, typed) {
			found = append(found, gdb.Completion{Text: verb, Length: len(typed)})
		}
	}
	return found
}
