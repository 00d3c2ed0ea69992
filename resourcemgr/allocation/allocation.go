// Package allocation knows what an allocation holds, and whether a job fits into that. It is pure.
package allocation

import (
	"cmp"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
)

// Holding is what an allocation has asked for, and what it has got. One that has been shared is never changed.
type Holding struct {
	Idle document.Duration `json:"idle"`
	// Asked is the launch's resources, with the defaults of its definition.
	Asked definitions.Resources `json:"asked,omitzero"`
	// Grant is zero until the allocation has started.
	Grant Grant `json:"grant,omitzero"`
}

// Grant is what the scheduler has given to an allocation, as its keeper tells.
type Grant struct {
	// Attempt counts the allocation's starts. One that is requeued may get other nodes.
	Attempt int `json:"attempt"`
	// Cores holds the number of them on each node.
	Cores []int `json:"cores"`
	// Limit is how long the scheduler lets it run, if the scheduler says so.
	Limit document.Duration `json:"limit,omitempty"`
}

// Summary is an allocation as clients see it.
type Summary struct {
	Idle      document.Duration `json:"idle" jsonschema:"How long it is kept without work."`
	Walltime  document.Duration `json:"walltime,omitempty" jsonschema:"Its time limit, if that is known."`
	Ends      time.Time         `json:"ends,omitzero" jsonschema:"While it runs, when it reaches that limit."`
	Ranks     int               `json:"ranks" jsonschema:"The ranks of a job that names no size."`
	Nodes     int               `json:"nodes,omitempty" jsonschema:"Absent until it starts, if the scheduler is free to choose."`
	Cores     int               `json:"cores,omitempty" jsonschema:"On all its nodes together, once it has started."`
	GPUs      int               `json:"gpus,omitempty" jsonschema:"On each node."`
	Queue     string            `json:"queue,omitempty" jsonschema:"The one that it has named."`
	Account   string            `json:"account,omitempty" jsonschema:"The one that it has named."`
	Exclusive bool              `json:"exclusive,omitempty" jsonschema:"It holds whole nodes."`
}

// Summary describes the allocation. started is zero unless it runs.
func (h *Holding) Summary(started time.Time) *Summary {
	ranks, nodes, _ := h.Asked.Layout()
	summary := &Summary{
		Idle:      h.Idle,
		Walltime:  cmp.Or(h.Grant.Limit, document.Duration(Walltime(h.Asked))),
		Ranks:     ranks,
		Nodes:     cmp.Or(len(h.Grant.Cores), nodes),
		GPUs:      countOr(h.Asked.GPUs, 0),
		Queue:     h.Asked.Queue,
		Account:   h.Asked.Account,
		Exclusive: h.Asked.Exclusive,
	}
	for _, cores := range h.Grant.Cores {
		summary.Cores += cores
	}
	if !started.IsZero() && summary.Walltime > 0 {
		summary.Ends = started.Add(time.Duration(summary.Walltime))
	}
	return summary
}

// Walltime returns the time limit that resources ask for, or 0.
func Walltime(resources definitions.Resources) time.Duration {
	seconds, _ := resources.Given()["walltime"].(int64)
	return time.Duration(seconds) * time.Second
}

// NamesOnlyNodes reports whether resources ask for nodes, and leave open how much of each.
func NamesOnlyNodes(resources definitions.Resources) bool {
	return resources.Nodes != nil && resources.Ranks == nil && resources.RanksPerNode == nil && resources.Threads == nil
}

func countOr(count *int, fallback int) int {
	if count == nil {
		return fallback
	}
	return *count
}
