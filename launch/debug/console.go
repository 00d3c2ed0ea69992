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
-stats ARRAY     the minimum, maximum, mean and NaNs in each rank of an array, or of u[0:n] or u(1:n,:)
-locals          the local variables, merged one by one
-args            the arguments, likewise
-stacks          where the ranks are, with equal stacks merged; -stacks variables adds their variables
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
		if rest = strings.TrimSpace(rest); rest != "" && rest != "variables" {
			return atOnce(Reply{}, fault.New(fault.Invalid, "only the word variables can follow -stacks"))
		}
		return s.stacks(members, rest != "")
	case "-stats":
		answers := askAll(members, relay.Statistics, question(rest))
		return func(ctx context.Context) (Reply, error) { return gatherStatistics(ctx, answers) }
	case "-locals", "-args":
		answers := askAll(members, relay.Locals, question(""))
		return func(ctx context.Context) (Reply, error) { return gatherLocals(ctx, answers, verb == "-args") }
	case "-exec":
		forgetTops(members)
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

// forgetTops drops the frames that have come with the ranks' stops, since a command such as return changes them.
func forgetTops(members []*member) {
	for _, m := range members {
		if m.Stop != nil {
			stop := *m.Stop
			stop.Top = nil
			m.Stop = &stop
		}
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
	found, texts := partition(ctx, wait)
	for rank, result := range found {
		texts[rank] = write(result)
	}
	groups := groupBy(texts)
	reply.Text = merge(texts)
	if single && len(groups) == 1 {
		reply.Text = texts[groups[0][0]]
	}
	if len(found) == 0 {
		return reply, nil, fault.New(fault.Conflict, "%s", reply.Text)
	}
	if len(found) == len(texts) && len(groups) == 1 {
		agreed = &answer[R]{rank: groups[0][0], result: found[groups[0][0]]}
	}
	return reply, agreed, nil
}

// partition waits for the answers. It returns the results, and for each other rank the reason in brackets.
func partition[R any](
	ctx context.Context, wait func(context.Context) []answer[R],
) (found map[int]R, failures map[int]string) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	found, failures = map[int]R{}, map[int]string{}
	for _, a := range wait(ctx) {
		switch {
		case a.err == nil:
			found[a.rank] = a.result
		case errors.Is(a.err, gdb.ErrRunning):
			failures[a.rank] = "(running)"
		case errors.Is(a.err, context.DeadlineExceeded):
			failures[a.rank] = "(no answer)"
		default:
			failures[a.rank] = "(" + strings.TrimSuffix(a.err.Error(), ".") + ")"
		}
	}
	return found, failures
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

func (s *Session) stacks(members []*member, variables bool) func(context.Context) (Reply, error) {
	answers := askAll(members, relay.TakeSample, same(relay.Target{Variables: variables}))
	return func(ctx context.Context) (Reply, error) {
		var samples []relay.Sample
		for i, a := range answers(ctx) {
			if a.err != nil {
				a.result = relay.Sample{Rank: a.rank, Error: a.err.Error()}
			}
			if variables && members[i].hello.IsOlder() {
				NoteOlderRelay(a.result)
			}
			// A worker's relay does not know the number that the session has given it.
			a.result.Rank = a.rank
			samples = append(samples, a.result)
		}
		stacks := MergeStacks(samples, s.Local, false)
		return Reply{Text: strings.TrimSpace(stacks.String() + strings.Join(stacks.Warnings, "\n"))}, nil
	}
}
