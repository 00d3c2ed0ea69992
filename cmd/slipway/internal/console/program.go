package console

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"slipway/launch/rankset"
)

// program is what the session's events have told of the job and its ranks.
type program struct {
	job string
	// ranks holds those under the debugger, each with its stop, which is nil while it runs.
	ranks map[int]*stop
	// size is the number of the job's own ranks, as of the last request for threads. It is 0 while there is no worker.
	size int
	// changes counts the events of ranks that come, go or stop, and that of the session's end.
	changes int
	// left holds the ranks whose end is yet to be reported.
	left []int
	// unconfigured is whether a new session waits for its breakpoints.
	unconfigured bool
	// wantsInput is whether the program waits for a line on its standard input.
	wantsInput bool

	// ended is whether the session is over, and killed whether the user has made it so.
	ended, killed bool
	exitCode      *int
}

// stop is the body of a stopped event.
type stop struct {
	Rank, ThreadID            int
	Reason, Description, Text string
	HitBreakpointIDs          []int

	reported bool
}

// event has the fields of all other events that the console heeds.
type event struct {
	Rank, ThreadID      int
	Reason              string
	AllThreadsContinued bool

	Category, Output string
	// Data.Repeats marks output that is for editors which do not show another event.
	Data struct{ Repeats string }

	ID         string
	ExitCode   *int
	Breakpoint placement

	Capabilities struct{ ExceptionBreakpointFilters []filter }
}

// isFirstThread reports whether a thread is the one that stands for its rank.
func isFirstThread(thread, rank int) bool { return thread == rank+1 }

func (c *Console) receive(m message) {
	if _, awaited := c.adapter.responses[m.RequestSeq]; awaited && m.Type == "response" {
		c.adapter.responses[m.RequestSeq] = &m
	}
	if m.Event == "stopped" || m.Event == "thread" || m.Event == "terminated" {
		c.changes++
	}
	if m.Event == "stopped" {
		c.noteStop(m.Body)
		return
	}
	var e event
	// A field that another event uses otherwise is of no concern.
	_ = json.Unmarshal(m.Body, &e)
	switch m.Event {
	case "output":
		c.showOutput(e)
	case "continued":
		for rank := range c.ranks {
			if e.AllThreadsContinued || rank == e.Rank {
				c.ranks[rank] = nil
			}
		}
	case "thread":
		c.noteThread(e)
	case "breakpoint":
		c.notePlacement(e.Breakpoint)
	case "capabilities":
		c.catches.offer(e.Capabilities.ExceptionBreakpointFilters)
	case "initialized":
		c.unconfigured = true
	case "slipway/job":
		c.job = e.ID
	case "slipway/input":
		c.wantsInput = true
	case "exited":
		c.exitCode = e.ExitCode
	case "terminated":
		c.ended, c.left, c.wantsInput = true, nil, false
		clear(c.ranks)
	}
}

func (c *Console) noteStop(body json.RawMessage) {
	s := &stop{}
	// The further threads of a rank that has stopped get events of their own.
	if json.Unmarshal(body, s) == nil && s.Reason != "rank stop" {
		c.ranks[s.Rank] = s
		c.wantsInput = c.wantsInput && s.Rank != 0
	}
}

func (c *Console) noteThread(e event) {
	if !isFirstThread(e.ThreadID, e.Rank) {
		return
	}
	if e.Reason == "started" {
		c.join(e.Rank)
		return
	}
	delete(c.ranks, e.Rank)
	c.left = append(c.left, e.Rank)
}

func (p *program) join(rank int) {
	if _, known := p.ranks[rank]; !known {
		p.ranks[rank] = nil
	}
	// The number of a worker that has ended is used again.
	p.left = slices.DeleteFunc(p.left, func(left int) bool { return left == rank })
}

func (c *Console) showOutput(e event) {
	switch {
	case e.Data.Repeats != "":
	case e.Category == "stdout":
		c.screen.output(&c.screen.out, e.Output)
	default:
		c.screen.output(&c.screen.err, e.Output)
	}
}

// present returns the ranks of a set that are under the debugger, in order.
func (p *program) present(set rankset.Set) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.ranks)), func(rank int) bool { return !set.Covers(rank) })
}

func (p *program) running(set rankset.Set) []int {
	return slices.DeleteFunc(p.present(set), func(rank int) bool { return p.ranks[rank] != nil })
}

func (p *program) stopped(set rankset.Set) []int {
	return slices.DeleteFunc(p.present(set), func(rank int) bool { return p.ranks[rank] == nil })
}

// unreported returns the ranks whose stop the user has not been told of.
func (p *program) unreported() []int {
	return slices.DeleteFunc(p.stopped(nil), func(rank int) bool { return p.ranks[rank].reported })
}

func (p *program) hasNews() bool { return len(p.left) > 0 || len(p.unreported()) > 0 }

// promptText is such as "(0-2 stopped, 3 running) ".
func (c *Console) promptText() string {
	if c.actions.recording != nil {
		return "> "
	}
	var states []string
	if stopped := c.stopped(nil); len(stopped) > 0 {
		states = append(states, abridged(rankset.Of(stopped...))+" stopped")
	}
	if running := c.running(nil); len(running) > 0 {
		states = append(states, abridged(rankset.Of(running...))+" running")
	}
	if c.wantsInput {
		states = append(states, "waiting for input")
	}
	text := strings.Join(states, ", ")
	switch {
	case c.ended:
		return "(ended) "
	case text == "":
		// The launcher is yet to end, or ranks that are not debugged.
		return "(job running) "
	case c.focus != nil:
		return fmt.Sprintf("(%s; focus %s) ", text, abridged(c.focus))
	}
	return "(" + text + ") "
}

// abridged keeps a prompt short when ranks are scattered.
func abridged(set rankset.Set) string {
	const spelledOut = 4
	if len(set) > spelledOut {
		return set[:spelledOut-1].String() + ",..." + set[len(set)-1:].String()
	}
	return set.String()
}

// threads returns the threads of all ranks.
func (c *Console) threads() ([]thread, error) {
	type response struct {
		Threads []thread
		Ranks   int
	}
	body, err := call[response](c, "threads", nil)
	c.size = body.Ranks
	return body.Threads, err
}

// isWorker reports whether a rank is a process that one of the job's own has started, such as a DataLoader's.
func (p *program) isWorker(rank int) bool { return p.size > 0 && rank >= p.size }

// withoutWorkers leaves out the workers, which may idle for ever, unless there is nothing else.
func (c *Console) withoutWorkers(ranks []int) ([]int, error) {
	_, err := c.threads()
	if own := slices.DeleteFunc(slices.Clone(ranks), c.isWorker); len(own) > 0 {
		return own, err
	}
	return ranks, err
}

type thread struct {
	dap.Thread
	Rank int
}

// groupRanks returns the ranks that have the same key, in the order of the first of each.
func groupRanks(ranks []int, key func(rank int) string) (groups [][]int) {
	index := map[string]int{}
	for _, rank := range ranks {
		text := key(rank)
		if _, known := index[text]; !known {
			index[text] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[text]] = append(groups[index[text]], rank)
	}
	return groups
}

// named writes "rank 3" or "ranks 0-2,5".
func named(ranks []int) string {
	if len(ranks) == 1 {
		return fmt.Sprint("rank ", ranks[0])
	}
	return "ranks " + rankset.Of(ranks...).String()
}
