package debug

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
)

// Stacks says where a job's ranks are, or were.
type Stacks struct {
	Groups   []Group   `json:"groups" jsonschema:"Each rank once, by its first thread or the one that crashed. Crashes come first, and then the order is that of the ranks."`
	Threads  []Group   `json:"threads,omitempty" jsonschema:"The ranks' further threads that are in the user's own code."`
	Missing  string    `json:"missing,omitempty" jsonschema:"The ranks that have no stack here, such as 2-3. The warnings say why."`
	Recorded string    `json:"recorded,omitempty" jsonschema:"For a job that has ended: crash, walltime, or error for one that ranks may have survived."`
	Time     time.Time `json:"time,omitzero"`
	Warnings []string  `json:"warnings,omitempty"`
}

// Group is ranks that have the same stack.
type Group struct {
	Ranks   string  `json:"ranks" jsonschema:"Such as 0-2,5."`
	Crash   string  `json:"crash,omitempty" jsonschema:"The signal, such as SIGSEGV, or the short name of the error."`
	Message string  `json:"message,omitempty" jsonschema:"What the error says. It may have several lines."`
	Frames  []Frame `json:"frames" jsonschema:"The innermost first."`
	InMPI   bool    `json:"inMpi,omitempty" jsonschema:"The ranks are in a call of MPI, and so may be waiting for others."`

	VariablesOf string     `json:"variablesOf,omitempty" jsonschema:"If variables were asked for, the function of the innermost frame in the user's own code."`
	Variables   []Variable `json:"variables,omitempty" jsonschema:"The first 200 of that frame's arguments and local variables."`
}

// Frame is one call.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty" jsonschema:"The local path, if the file is mapped to one."`
	Line     int    `json:"line,omitempty"`
	Library  string `json:"library,omitempty"`
}

func (f Frame) isMPI() bool {
	name := strings.ToLower(f.Function)
	return strings.HasPrefix(name, "mpi_") || strings.HasPrefix(name, "pmpi_")
}

// MergeStacks groups equal stacks. Ranks that wait in the same call are at ever different
// places within MPI, so unless full is set, a stack starts at the call that leaves the user's code.
// missing holds the ranks that have no sample.
func MergeStacks(samples []relay.Sample, local func(string) string, full bool, missing ...int) Stacks {
	result, failures := Stacks{Groups: []Group{}}, map[int]string{}
	first, further := grouping{}, grouping{}
	warnings := map[int]string{}
	byRank := func(a, b relay.Sample) int { return a.Rank - b.Rank }
	for _, sample := range slices.SortedFunc(slices.Values(samples), byRank) {
		if len(sample.Stacks) == 0 {
			failures[sample.Rank] = cmp.Or(sample.Error, "it has no stack")
			continue
		}
		if result.Time.IsZero() || sample.Time.Before(result.Time) {
			result.Time = sample.Time
		}
		if warning := sample.Stacks[0].Warning; warning != "" {
			warnings[sample.Rank] = warning
		}
		// A signal may come from within a library. For an error, those frames only report it.
		bySignal := sample.Cause != "" && sample.Message == ""
		first.add(sample.Rank, Group{
			Crash:   sample.Cause,
			Message: sample.Message,
			Frames:  frames(sample.Stacks[0], local, full || bySignal),
		})
		for _, stack := range sample.Stacks[1:] {
			if full || slices.ContainsFunc(stack.Frames, isOwn) {
				further.add(sample.Rank, Group{Frames: frames(stack, local, full)})
			}
		}
	}
	first.addVariables(samples)
	result.Groups, result.Threads = append(result.Groups, first.groups()...), further.groups()
	hasLines := func(group Group) bool {
		return slices.ContainsFunc(group.Frames, func(frame Frame) bool { return frame.File != "" })
	}
	if len(result.Groups) > 0 && len(warnings) == 0 && !slices.ContainsFunc(result.Groups, hasLines) {
		result.Warnings = append(result.Warnings, "the program was built without -g, so its frames have no lines")
	}
	missing = slices.AppendSeq(slices.Clone(missing), maps.Keys(failures))
	if len(missing) > 0 {
		result.Missing = rankset.Of(missing...).String()
	}
	maps.Copy(warnings, failures)
	for _, ranks := range groupBy(warnings) {
		result.Warnings = append(result.Warnings, rankset.Of(ranks...).Ranks()+": "+warnings[ranks[0]])
	}
	return result
}

// NoteOlderRelay has a sample say why it lacks the variables that were asked for.
func NoteOlderRelay(sample relay.Sample) {
	if len(sample.Stacks) > 0 {
		sample.Stacks[0].Warning = "no variables can be shown: " + relay.ErrOlderRelay.Error()
	}
}

// isOwn passes over stubs, and over the libraries that are linked into the program without debug information.
func isOwn(frame gdb.Frame) bool { return frame.Own && frame.File != "" }

func frames(stack gdb.Stack, local func(string) string, full bool) []Frame {
	from := slices.IndexFunc(stack.Frames, isOwn)
	if from < 0 {
		from = slices.IndexFunc(stack.Frames, func(frame gdb.Frame) bool { return frame.Own })
	}
	if full {
		from = 0
	}
	result := []Frame{}
	for i, frame := range stack.Frames[max(from-1, 0):] {
		if i == 0 && from > 0 {
			// The line within that call would split the ranks again.
			frame.File, frame.Line = "", 0
		}
		result = append(result, Frame{
			Function: frame.Function,
			File:     local(frame.File),
			Line:     frame.Line,
			Library:  frame.Library,
		})
	}
	return result
}

type grouping struct {
	index map[string]int
	found []Group
	ranks [][]int
}

func (g *grouping) add(rank int, group Group) {
	if g.index == nil {
		g.index = map[string]int{}
	}
	key := fmt.Sprintf("%q %q %v", group.Crash, group.Message, group.Frames)
	i, known := g.index[key]
	if !known {
		i = len(g.found)
		g.index[key] = i
		g.found = append(g.found, group)
		g.ranks = append(g.ranks, nil)
	}
	g.ranks[i] = append(g.ranks[i], rank)
}

// addVariables gives each group the variables that the samples of its ranks have.
func (g *grouping) addVariables(samples []relay.Sample) {
	stacks := map[int]gdb.Stack{}
	for _, sample := range samples {
		if len(sample.Stacks) > 0 && sample.Stacks[0].VariablesOf != "" {
			stacks[sample.Rank] = sample.Stacks[0]
		}
	}
	for i, ranks := range g.ranks {
		byRank := map[int][]gdb.Variable{}
		for _, rank := range ranks {
			if stack, ok := stacks[rank]; ok {
				g.found[i].VariablesOf, byRank[rank] = stack.VariablesOf, stack.Variables
			}
		}
		g.found[i].Variables = mergeVariables(byRank)
	}
}

func (g *grouping) groups() []Group {
	for i := range g.found {
		g.found[i].Ranks = rankset.Of(g.ranks[i]...).String()
		g.found[i].InMPI = slices.ContainsFunc(g.found[i].Frames, Frame.isMPI)
	}
	slices.SortStableFunc(g.found, func(a, b Group) int { return min(len(b.Crash), 1) - min(len(a.Crash), 1) })
	return g.found
}

// Name is such as "rank 1" or "ranks 0-2".
func (g Group) Name() string {
	if strings.ContainsAny(g.Ranks, ",-") {
		return "ranks " + g.Ranks
	}
	return "rank " + g.Ranks
}

// WithWarnings writes the groups, and then the warnings.
func (s Stacks) WithWarnings() string {
	return strings.TrimSpace(s.String() + strings.Join(s.Warnings, "\n"))
}

// String writes the groups for people.
func (s Stacks) String() string {
	var out strings.Builder
	for i, group := range slices.Concat(s.Groups, s.Threads) {
		title := group.Name()
		if i >= len(s.Groups) {
			title = "further threads of " + title
		} else if s.Recorded == relay.OnError {
			title += ", stopped by " + group.Crash
		} else if group.Crash != "" {
			title += ", crashed with " + group.Crash
		}
		fmt.Fprintf(&out, "%s:\n", title)
		for line := range strings.Lines(group.Message) {
			out.WriteString("  | " + strings.TrimSuffix(line, "\n") + "\n")
		}
		for _, frame := range group.Frames {
			out.WriteString("  " + frame.Function)
			switch {
			case frame.File != "":
				fmt.Fprintf(&out, " at %s:%d", frame.File, frame.Line)
			case frame.Library != "":
				out.WriteString(" in " + path.Base(frame.Library))
			}
			out.WriteString("\n")
		}
		if len(group.Variables) > 0 {
			fmt.Fprintf(&out, "  variables of %s:\n", group.VariablesOf)
		}
		for _, v := range group.Variables {
			out.WriteString("    " + strings.Join(v.lines(group.Ranks), "\n    ") + "\n")
		}
	}
	return out.String()
}
