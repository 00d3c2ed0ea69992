package definitions

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// Resources is what a job asks for, in the same words for every scheduler.
type Resources struct {
	Ranks        *int     `json:"ranks,omitempty" jsonschema:"MPI ranks in all."`
	Nodes        *int     `json:"nodes,omitempty" jsonschema:"Nodes."`
	RanksPerNode *int     `json:"ranksPerNode,omitempty" jsonschema:"Ranks on each node."`
	Threads      *int     `json:"threads,omitempty" jsonschema:"Threads of each rank; also sets OMP_NUM_THREADS."`
	GPUs         *int     `json:"gpus,omitempty" jsonschema:"GPUs on each node."`
	Memory       Memory   `json:"memory,omitempty" jsonschema:"Memory on each node, such as 4GB. Units are powers of 1024."`
	Walltime     Walltime `json:"walltime,omitempty" jsonschema:"The time limit, such as 90m, 1h30m, 1:30:00 or 2-00:00:00."`
	Queue        string   `json:"queue,omitempty" jsonschema:"The queue or partition."`
	Account      string   `json:"account,omitempty" jsonschema:"The account or project to charge."`
	Exclusive    bool     `json:"exclusive,omitempty" jsonschema:"Share no node with other jobs."`
}

const maxCount = 100_000_000

// Check reports counts that are out of range or contradict each other.
func (r Resources) Check() fault.Problems {
	var problems fault.Problems
	counts := []struct {
		key   string
		value *int
		least int
	}{
		{"ranks", r.Ranks, 1},
		{"nodes", r.Nodes, 1},
		{"ranksPerNode", r.RanksPerNode, 1},
		{"threads", r.Threads, 1},
		{"gpus", r.GPUs, 0},
	}
	for _, count := range counts {
		if count.value != nil && (*count.value < count.least || *count.value > maxCount) {
			problems.Add(count.key, "must be from %d to %d, not %d", count.least, maxCount, *count.value)
		}
	}
	ranks, nodes, perNode := value(r.Ranks), value(r.Nodes), value(r.RanksPerNode)
	switch {
	case len(problems) > 0 || ranks == 0 || nodes == 0:
	case ranks < nodes:
		problems.Add("ranks", "%d ranks cannot fill %d nodes", ranks, nodes)
	case perNode > 0 && ranks > nodes*perNode:
		problems.Add("ranks", "%d ranks do not fit on %d nodes with ranksPerNode %d", ranks, nodes, perNode)
	}
	for _, name := range []struct{ key, text string }{{"queue", r.Queue}, {"account", r.Account}} {
		if strings.ContainsAny(name.text, "\x00\r\n") {
			problems.Add(name.key, "must be a single line")
		}
	}
	return problems
}

func value(count *int) int {
	if count == nil {
		return 0
	}
	return *count
}

// Or fills what is unset from defaults.
func (r Resources) Or(defaults Resources) Resources {
	return Resources{
		Ranks:        cmp.Or(r.Ranks, defaults.Ranks),
		Nodes:        cmp.Or(r.Nodes, defaults.Nodes),
		RanksPerNode: cmp.Or(r.RanksPerNode, defaults.RanksPerNode),
		Threads:      cmp.Or(r.Threads, defaults.Threads),
		GPUs:         cmp.Or(r.GPUs, defaults.GPUs),
		Memory:       cmp.Or(r.Memory, defaults.Memory),
		Walltime:     cmp.Or(r.Walltime, defaults.Walltime),
		Queue:        cmp.Or(r.Queue, defaults.Queue),
		Account:      cmp.Or(r.Account, defaults.Account),
		Exclusive:    r.Exclusive || defaults.Exclusive,
	}
}

// Layout works out the placement from whichever counts are given. nodes and
// perNode are 0 when the scheduler is free to choose.
func (r Resources) Layout() (ranks, nodes, perNode int) {
	ranks, nodes, perNode = value(r.Ranks), value(r.Nodes), value(r.RanksPerNode)
	if ranks == 0 {
		ranks = max(nodes, 1) * max(perNode, 1)
	}
	switch {
	case nodes == 0 && perNode > 0:
		nodes = (ranks + perNode - 1) / perNode
	case nodes > 0 && perNode == 0:
		perNode = (ranks + nodes - 1) / nodes
	}
	return ranks, nodes, perNode
}

// Given returns the resources that are set, with memory in bytes and walltime in seconds.
func (r Resources) Given() map[string]any {
	return withoutUnset(map[string]any{
		"ranks":        int64(value(r.Ranks)),
		"nodes":        int64(value(r.Nodes)),
		"ranksPerNode": int64(value(r.RanksPerNode)),
		"threads":      int64(value(r.Threads)),
		"gpus":         int64(value(r.GPUs)),
		"memory":       r.Memory.bytes(),
		"walltime":     r.Walltime.seconds(),
		"queue":        r.Queue,
		"account":      r.Account,
		"exclusive":    r.Exclusive,
	})
}

func withoutUnset(values map[string]any) map[string]any {
	for key, item := range values {
		if item == int64(0) || item == "" || item == false {
			delete(values, key)
		}
	}
	return values
}

// Walltime is a time limit as the user wrote it.
type Walltime string

var (
	clockTime   = regexp.MustCompile(`^(?:(\d{1,5})-)?(\d{1,6}):([0-5]?\d):([0-5]?\d)$`)
	leadingDays = regexp.MustCompile(`^0*(\d{1,5})d(.*)$`)
	unclearTime = regexp.MustCompile(`^(\d+-)?[\d.]+(:\d+)?$`)
)

// Decode refuses what schedulers read in different ways.
func (w *Walltime) Decode(written any) error {
	_, err := parseWalltime(written)
	*w = Walltime(fmt.Sprint(written))
	return err
}

func (w Walltime) seconds() int64 {
	seconds, _ := parseWalltime(string(w))
	return seconds
}

func parseWalltime(written any) (int64, error) {
	const forms = `"90m", "1h30m", "1:30:00" or "2-00:00:00"`
	text := document.Squeeze(fmt.Sprint(written))
	if unclearTime.MatchString(text) {
		return 0, fmt.Errorf("%s means different things to different schedulers (seconds, minutes or hours); "+
			"write it like %s", text, forms)
	}
	if parts := clockTime.FindStringSubmatch(text); parts != nil {
		text = fmt.Sprintf("0%sd%sh%sm%ss", parts[1], parts[2], parts[3], parts[4])
	}
	var days int64
	if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		days, _ = strconv.ParseInt(parts[1], 10, 64)
		text = "0s" + parts[2]
	}
	length, err := time.ParseDuration(text)
	if err != nil {
		return 0, document.Mismatch("a time such as "+forms, written)
	}
	seconds := days*24*3600 + int64(math.Ceil(length.Seconds()))
	if seconds <= 0 {
		return 0, errors.New("must be longer than zero")
	}
	return seconds, nil
}

// Memory is an amount of memory as the user wrote it.
type Memory string

var (
	memoryAmount = regexp.MustCompile(`^(\d+(?:\.\d+)?)(?:([kmgtp])(?:i?b?)|b)$`)
	bareNumber   = regexp.MustCompile(`^[\d.]+$`)
)

// Decode refuses an amount without a unit.
func (m *Memory) Decode(written any) error {
	_, err := parseMemory(written)
	*m = Memory(fmt.Sprint(written))
	return err
}

func (m Memory) bytes() int64 {
	bytes, _ := parseMemory(string(m))
	return bytes
}

func parseMemory(written any) (int64, error) {
	const forms = `"4GB", "4G" or "512 MiB"`
	text := document.Squeeze(fmt.Sprint(written))
	if bareNumber.MatchString(text) {
		return 0, fmt.Errorf("%s means different things to different schedulers (bytes, KB or MB); add a unit, like %s",
			text, forms)
	}
	parts := memoryAmount.FindStringSubmatch(text)
	if parts == nil {
		return 0, document.Mismatch("an amount such as "+forms, written)
	}
	amount, _ := strconv.ParseFloat(parts[1], 64)
	bytes := math.Ceil(amount * math.Pow(1024, float64(strings.Index("bkmgtp", parts[2]))))
	if bytes < 1 || bytes > 1<<60 {
		return 0, errors.New("must be more than zero and at most 1024 PB")
	}
	return int64(bytes), nil
}
