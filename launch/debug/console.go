package debug

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
)

// answerTimeout is a little more than a relay allows a function that an expression calls.
const answerTimeout = 40 * time.Second

const help = `EXPRESSION       its value in each rank in focus, with equal answers merged
-exec COMMAND    a command for gdb, likewise
-stacks          where the ranks are, with equal stacks merged
[0,2-3] ...      any of these for other ranks; the same starts a breakpoint's condition
-focus RANKS     the ranks that these and continue, step and pause act on: 0,2-3 or all
-hex on|off      integers in hexadecimal, here and in the editor's views
-input TEXT      a line for the program's standard input, which rank 0 reads
-eof             the end of that input`

// Selection is the frame that the user has chosen. Other ranks answer from their innermost frame of the same function.
type Selection struct {
	Rank int
	gdb.Place
	Function string
}

// Reply is the answer to a line in the console.
type Reply struct {
	Text string
	// Variable is set if all ranks agree, and is then that of Rank.
	Variable *gdb.Variable
	Rank     int
}

// Console sends a line that the user has typed to the ranks, and returns the function that waits for their answers.
func (s *Session) Console(line string, selected *Selection, format gdb.Format) func(context.Context) (Reply, error) {
	chosen, line, err := cutRanks(line, false)
	verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	atOnce := func(reply Reply, err error) func(context.Context) (Reply, error) {
		return func(context.Context) (Reply, error) { return reply, err }
	}
	switch {
	case err != nil:
		return atOnce(Reply{}, fault.New(fault.Invalid, "what is in [] %v", err))
	case verb == "-help" || verb == "":
		return atOnce(Reply{Text: help}, nil)
	case verb == "-focus":
		return atOnce(s.refocus(rest))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if chosen == nil {
		chosen = s.focus
	}
	if _, err := s.present(chosen); err != nil {
		return atOnce(Reply{}, err)
	}
	members, single := s.live(chosen), s.hasOneRank()
	question := func(text string) func(*member) relay.EvaluateParams {
		return func(m *member) relay.EvaluateParams {
			q := relay.EvaluateParams{Text: text, MayCall: true, Format: format}
			if selected != nil && selected.Rank == m.Number {
				q.Place = &selected.Place
			} else if selected != nil {
				q.Function = selected.Function
			}
			return q
		}
	}
	switch verb {
	case "-stacks":
		return s.stacks(members)
	case "-exec":
		answers := askAll(members, relay.Console, question(rest))
		return func(ctx context.Context) (Reply, error) {
			trim := func(output string) string { return strings.TrimRight(output, "\n") }
			reply, _, err := gather(ctx, answers, single, trim)
			return reply, err
		}
	}
	answers := askAll(members, relay.Evaluate, question(line))
	return func(ctx context.Context) (Reply, error) {
		reply, agreed, err := gather(ctx, answers, single, func(v gdb.Variable) string { return v.Value })
		if agreed != nil {
			reply.Variable, reply.Rank = &agreed.result, agreed.rank
		}
		return reply, err
	}
}

func (s *Session) refocus(written string) (Reply, error) {
	set, err := rankset.Parse(strings.Trim(written, " []"))
	if err != nil {
		return Reply{}, fault.New(fault.Invalid, "what follows -focus %v", err)
	}
	if strings.TrimSpace(written) == "" {
		s.mu.Lock()
		set = s.focus
		s.mu.Unlock()
	}
	present, err := s.Focus(set)
	return Reply{Text: "continue, step, pause and the console act on " + present.Ranks()}, err
}

// gather merges the answers. It fails only if no rank has one. agreed is set if all have the same.
func gather[R any](
	ctx context.Context, wait func(context.Context) []answer[R], single bool, write func(R) string,
) (reply Reply, agreed *answer[R], err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	answers := wait(ctx)
	texts, failed := map[int]string{}, 0
	for _, a := range answers {
		switch {
		case a.err == nil:
			texts[a.rank] = write(a.result)
			continue
		case errors.Is(a.err, gdb.ErrRunning):
			texts[a.rank] = "(running)"
		case errors.Is(a.err, context.DeadlineExceeded):
			texts[a.rank] = "(no answer)"
		default:
			texts[a.rank] = "(" + strings.TrimSuffix(a.err.Error(), ".") + ")"
		}
		failed++
	}
	reply.Text = merge(texts)
	if single {
		reply.Text = texts[answers[0].rank]
	}
	if failed == len(answers) {
		return reply, nil, fault.New(fault.Conflict, "%s", reply.Text)
	}
	if failed == 0 && len(groupBy(texts)) == 1 {
		agreed = &answers[0]
	}
	return reply, agreed, nil
}

// merge writes a line such as "0-2,4: 17" for each different text, in the order of their first ranks.
func merge(texts map[int]string) string {
	var lines []string
	for _, group := range groupBy(texts) {
		text := texts[group[0]]
		if strings.Contains(text, "\n") {
			text = strings.ReplaceAll("\n"+text, "\n", "\n  ")
		} else {
			text = " " + text
		}
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%s:%s", rankset.Of(group...), text), " "))
	}
	return strings.Join(lines, "\n")
}

// groupBy returns the ranks that have the same text, in the order of the first of each.
func groupBy(texts map[int]string) (groups [][]int) {
	index := map[string]int{}
	for _, rank := range slices.Sorted(maps.Keys(texts)) {
		i, known := index[texts[rank]]
		if !known {
			i = len(groups)
			index[texts[rank]] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], rank)
	}
	return groups
}

func (s *Session) stacks(members []*member) func(context.Context) (Reply, error) {
	answers := askAll(members, relay.TakeSample, same(relay.Target{}))
	return func(ctx context.Context) (Reply, error) {
		var samples []relay.Sample
		for _, a := range answers(ctx) {
			if a.err != nil {
				a.result = relay.Sample{Rank: a.rank, Error: a.err.Error()}
			}
			// A worker's relay does not know the number that the session has given it.
			a.result.Rank = a.rank
			samples = append(samples, a.result)
		}
		stacks := MergeStacks(samples, s.Local, false)
		return Reply{Text: strings.TrimSpace(stacks.String() + strings.Join(stacks.Warnings, "\n"))}, nil
	}
}
