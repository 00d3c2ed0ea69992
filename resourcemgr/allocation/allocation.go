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
		Walltime:  document.Duration(cmp.Or(Walltime(h.Asked), time.Duration(h.Grant.Limit).Round(time.Minute))),
		Ranks:     ranks,
		Nodes:     cmp.Or(len(h.Grant.Cores), nodes),
		GPUs:      max(countOr(h.Asked.GPUs, 0), h.Grant.GPUs),
		Queue:     h.Asked.Queue,
		Account:   h.Asked.Account,
		Exclusive: h.Asked.Exclusive,
	}
	for _, cores := range h.Grant.Cores {
		summary.Cores += cores
	}
	if limit := h.Grant.Limit.Or(Walltime(h.Asked)); !started.IsZero() && limit > 0 {
		summary.Ends = started.Add(limit)
	}
	return summary
}

// Walltime returns the time limit that resources ask for, or 0.
func Walltime(resources definitions.Resources) time.Duration {
	seconds, _ := resources.Given()["walltime"].(int64)
	return time.Duration(seconds) * time.Second
}

// mayGetWholeNodes reports whether the allocation has yet to start, and has not said how much of its nodes it wants.
func (h *Holding) mayGetWholeNodes() bool {
	asked := h.Asked
	namesOnlyNodes := asked.Nodes != nil && asked.Ranks == nil && asked.RanksPerNode == nil && asked.Threads == nil
	return len(h.Grant.Cores) == 0 && (asked.Exclusive || namesOnlyNodes)
}

func countOr(count *int, fallback int) int {
	if count == nil {
		return fallback
	}
	return *count
}
