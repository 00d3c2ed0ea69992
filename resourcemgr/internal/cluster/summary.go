package cluster

import (
	"fmt"
	"slices"
	"strings"

	"slipway/resourcemgr/usage"
)

// SystemSummary adds up the nodes of a system.
type SystemSummary struct {
	Nodes     int         `json:"nodes"`
	States    []NodeCount `json:"states" jsonschema:"The states that some node is in, in the order of a legend."`
	OwnNodes  int         `json:"ownNodes" jsonschema:"The nodes with a job of this user's."`
	Cores     *int        `json:"cores,omitempty"`
	CoresUsed *int        `json:"coresUsed,omitempty"`
	GPUs      *int        `json:"gpus,omitempty"`
	GPUsUsed  *int        `json:"gpusUsed,omitempty"`
	Text      string      `json:"text" jsonschema:"The totals in one line. It is empty if there are no nodes."`
}

// NodeCount is how many nodes are in a state.
type NodeCount struct {
	State NodeState `json:"state"`
	Nodes int       `json:"nodes"`
}

// Summarize adds up nodes.
func Summarize(nodes []Node) SystemSummary {
	summary := SystemSummary{Nodes: len(nodes), States: []NodeCount{}}
	counts := map[string]int{}
	for _, node := range nodes {
		counts[string(node.State)]++
		if node.Own {
			summary.OwnNodes++
		}
		summary.Cores, summary.CoresUsed = plus(summary.Cores, node.Cores), plus(summary.CoresUsed, node.CoresUsed)
		summary.GPUs, summary.GPUsUsed = plus(summary.GPUs, node.GPUs), plus(summary.GPUsUsed, node.GPUsUsed)
	}
	for _, state := range NodeState("").Choices() {
		if counts[state] > 0 {
			summary.States = append(summary.States, NodeCount{State: NodeState(state), Nodes: counts[state]})
		}
	}
	if len(nodes) > 0 {
		summary.Text = joinKnown(
			count(len(nodes), "node"),
			inUse(summary.CoresUsed, summary.Cores, "core"),
			inUse(summary.GPUsUsed, summary.GPUs, "GPU"),
		)
	}
	return summary
}

// plus adds two numbers, either of which may be unknown.
func plus(sum, more *int) *int {
	switch {
	case more == nil:
		return sum
	case sum == nil:
		return new(*more)
	}
	return new(*sum + *more)
}

// maxDescribedShares keeps the description of a node with a job on each core to a line or two.
const maxDescribedShares = 8

func describeNode(node *Node) string {
	parts := []string{node.Name + ": " + string(node.State)}
	if node.Reason != "" {
		parts[0] += " (" + node.Reason + ")"
	}
	parts = append(parts, inUse(node.CoresUsed, node.Cores, "core"), inUse(node.GPUsUsed, node.GPUs, "GPU"))
	if node.Load != nil {
		parts = append(parts, fmt.Sprintf("load %.2f", *node.Load))
	}
	parts = append(parts, describeMemory(node))
	if len(node.Queues) > 0 {
		parts = append(parts, "queues "+strings.Join(node.Queues, ", "))
	}
	if len(node.Shares) > 0 {
		parts = append(parts, "jobs "+describeShares(node.Shares))
	}
	return joinKnown(parts...)
}

func describeMemory(node *Node) string {
	var amounts []string
	if node.Memory > 0 {
		amounts = append(amounts, usage.Bytes(node.Memory))
	}
	if node.MemoryUsed != nil {
		amounts = append(amounts, usage.Bytes(*node.MemoryUsed)+" given to jobs")
	}
	if node.MemoryFree != nil {
		amounts = append(amounts, usage.Bytes(*node.MemoryFree)+" free")
	}
	if len(amounts) == 0 {
		return ""
	}
	return "memory " + strings.Join(amounts, ", ")
}

func describeShares(shares []Share) string {
	var jobs []string
	for _, share := range shares[:min(len(shares), maxDescribedShares)] {
		var about []string
		if share.User != "" {
			about = append(about, share.User)
		}
		if share.Cores > 0 {
			about = append(about, count(share.Cores, "core"))
		}
		if len(about) > 0 {
			share.Job += " (" + strings.Join(about, ", ") + ")"
		}
		jobs = append(jobs, share.Job)
	}
	if more := len(shares) - len(jobs); more > 0 {
		jobs = append(jobs, fmt.Sprint("and ", more, " more"))
	}
	return strings.Join(jobs, ", ")
}

func inUse(used, all *int, noun string) string {
	switch {
	case all == nil || *all == 0:
		return ""
	case used == nil:
		return count(*all, noun)
	}
	return fmt.Sprintf("%d of %s in use", *used, count(*all, noun))
}

func count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

func joinKnown(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
