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

// Question says whom to ask for a value, and how. A nil Ranks is all.
type Question struct {
	Ranks    rankset.Set
	Selected *Selection
	Format   gdb.Format
}

// about returns the function that words the question for one rank.
func (q Question) about(text string) func(*member) relay.EvaluateParams {
	return func(m *member) relay.EvaluateParams {
		params := relay.EvaluateParams{Text: text, MayCall: true, Format: q.Format}
		if q.Selected != nil && q.Selected.Rank == m.Number {
			params.Place = &q.Selected.Place
		} else if q.Selected != nil {
			params.Function = q.Selected.Function
		}
		return params
	}
}

// MergedValues is what an expression is in several ranks.
type MergedValues struct {
	Values []Value `json:"values" jsonschema:"Each different value or error once, in the order of the ranks."`
	Text   string  `json:"text" jsonschema:"The same as the console writes it."`
}

// Reply is the answer to a line in the console. Only an expression or a command has Values.
type Reply struct {
	MergedValues
	// Variable is set if all ranks agree, and is then that of Rank.
	Variable *gdb.Variable
	Rank     int
}

func textReply(text string) Reply { return Reply{MergedValues: MergedValues{Text: text}} }

func atOnce[R any](result R, err error) func(context.Context) (R, error) {
	return func(context.Context) (R, error) { return result, err }
}

// Console sends a line that the user has typed to the ranks, and returns the function that waits for their answers.
func (s *Session) Console(line string, selected *Selection, format gdb.Format) func(context.Context) (Reply, error) {
	chosen, line, err := cutRanks(line, false)
	verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	switch {
	case err != nil:
		return atOnce(Reply{}, fault.New(fault.Invalid, "what is in [] %v", err))
	case verb == "-help" || verb == "":
		return atOnce(textReply(help), nil)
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
	members, question := s.live(chosen), Question{chosen, selected, format}
	switch verb {
	case "-stacks":
		if rest = strings.TrimSpace(rest); rest != "" && rest != "variables" {
			return atOnce(Reply{}, fault.New(fault.Invalid, "only the word variables can follow -stacks"))
		}
		wait := s.stacks(members, rest != "")
		return func(ctx context.Context) (Reply, error) {
			stacks, err := wait(ctx)
			return textReply(stacks.WithWarnings()), err
		}
	case "-stats":
		answers := askAll(members, relay.Statistics, question.about(rest))
		return func(ctx context.Context) (Reply, error) { return gatherStatistics(ctx, answers) }
	case "-locals", "-args":
		answers := askAll(members, relay.Locals, question.about(""))
		return func(ctx context.Context) (Reply, error) { return gatherLocals(ctx, answers, verb == "-args") }
	case "-exec":
		return s.execute(question, rest)
	}
	return s.evaluate(question, line)
}

// Values sends an expression, or a command for gdb, to the ranks, and returns the function that waits for their
// answers. A rank's failure is one of the values.
func (s *Session) Values(q Question, text string, isCommand bool) func(context.Context) (MergedValues, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.present(q.Ranks); err != nil {
		return atOnce(MergedValues{}, err)
	}
	ask := s.evaluate
	if isCommand {
		ask = s.execute
	}
	wait := ask(q, text)
	return func(ctx context.Context) (MergedValues, error) {
		reply, _ := wait(ctx)
		return reply.MergedValues, ctx.Err()
	}
}

// evaluate runs under the lock, and the function that it returns does not.
func (s *Session) evaluate(q Question, expression string) func(context.Context) (Reply, error) {
	answers, single := askAll(s.live(q.Ranks), relay.Evaluate, q.about(expression)), s.hasOneRank()
	return func(ctx context.Context) (Reply, error) {
		reply, agreed, err := gather(ctx, answers, single, func(v gdb.Variable) string { return v.Value })
		if agreed != nil {
			reply.Variable, reply.Rank = &agreed.result, agreed.rank
		}
		return reply, err
	}
}

// execute is evaluate for a command of gdb's.
func (s *Session) execute(q Question, command string) func(context.Context) (Reply, error) {
	members := s.live(q.Ranks)
	forgetTops(members)
	answers, single := askAll(members, relay.Console, q.about(command)), s.hasOneRank()
	return func(ctx context.Context) (Reply, error) {
		trim := func(output string) string { return strings.TrimRight(output, "\n") }
		reply, _, err := gather(ctx, answers, single, trim)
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
	return textReply("continue, step, pause and the console act on " + present.Ranks()), err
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
	for _, ranks := range groups {
		value := Value{Ranks: rankset.Of(ranks...).String(), Value: texts[ranks[0]]}
		if _, answered := found[ranks[0]]; !answered {
			value.Value, value.Error = "", strings.TrimSuffix(strings.TrimPrefix(value.Value, "("), ")")
		}
		reply.Values = append(reply.Values, value)
	}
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

// Stacks asks some ranks where they are, where nil is all, and returns the function that waits for their answers.
func (s *Session) Stacks(ranks rankset.Set, variables bool) func(context.Context) (Stacks, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.present(ranks); err != nil {
		return atOnce(Stacks{}, err)
	}
	return s.stacks(s.live(ranks), variables)
}

func (s *Session) stacks(members []*member, variables bool) func(context.Context) (Stacks, error) {
	answers := askAll(members, relay.TakeSample, same(relay.Target{Variables: variables}))
	return func(ctx context.Context) (Stacks, error) {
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
		return MergeStacks(samples, s.Local, false), nil
	}
}
