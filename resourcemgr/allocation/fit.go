package allocation

import (
	"cmp"
	"fmt"
	"slices"

	"slipway/definitions"
	"slipway/definitions/fault"
)

// Share is a job's part of an allocation.
type Share struct {
	// Whole is whether the job names no size, and so has the allocation to itself.
	Whole bool `json:"whole,omitempty"`
	// Defaults fill in what the job's own resources leave out.
	Defaults definitions.Resources `json:"defaults,omitzero"`
}

// namesSize reports whether resources say how many ranks or nodes a job has.
func namesSize(resources definitions.Resources) bool {
	return resources.Ranks != nil || resources.Nodes != nil || resources.RanksPerNode != nil
}

// ShareFor returns the part that a job with these resources gets. The problems, whose keys are those of resources, say
// why it can never fit.
func (h *Holding) ShareFor(job definitions.Resources) (Share, fault.Problems) {
	var share Share
	switch {
	case !namesSize(job):
		share = Share{Whole: true, Defaults: h.wholeLayout(job.Threads)}
	case job.Ranks == nil && job.Nodes == nil:
		// So many ranks on each of its nodes.
		if _, nodes, _ := h.Asked.Layout(); nodes > 0 || len(h.Grant.Cores) > 0 {
			share.Defaults.Nodes = new(cmp.Or(len(h.Grant.Cores), nodes))
		}
	}
	job = job.Or(share.Defaults)
	return share, slices.Concat(h.checkCores(job), h.checkDevices(job))
}

// wholeLayout returns the allocation's own layout. A job with more threads than that has fewer ranks.
func (h *Holding) wholeLayout(threads *int) definitions.Resources {
	asked := h.Asked
	layout := definitions.Resources{
		Ranks:        asked.Ranks,
		Nodes:        asked.Nodes,
		RanksPerNode: asked.RanksPerNode,
		Threads:      asked.Threads,
		GPUs:         asked.GPUs,
	}
	own, wanted := countOr(asked.Threads, 1), countOr(threads, 0)
	if wanted <= own {
		return layout
	}
	ranks, nodes, perNode := asked.Layout()
	switch {
	case nodes > 0:
		layout.Ranks, layout.Nodes, layout.RanksPerNode = nil, &nodes, new(max(perNode*own/wanted, 1))
	case len(h.Grant.Cores) > 0:
		layout.Ranks = new(max(min(ranks*own/wanted, roomFor(h.Grant.Cores, wanted)), 1))
	default:
		layout.Ranks = new(max(ranks*own/wanted, 1))
	}
	return layout
}

// roomFor returns how many ranks of so many threads fit on nodes with these cores.
func roomFor(cores []int, threads int) (ranks int) {
	for _, count := range cores {
		ranks += count / threads
	}
	return ranks
}

func (h *Holding) checkCores(job definitions.Resources) fault.Problems {
	if len(h.Grant.Cores) == 0 {
		return h.checkAsked(job)
	}
	var problems fault.Problems
	cores, threads := h.Grant.Cores, countOr(job.Threads, 1)
	ranks, nodes, perNode := job.Layout()
	if len(cores) == 1 && countOr(h.Asked.Nodes, 1) > 1 {
		// The scheduler has only one machine, and puts all of a job's nodes on that.
		nodes, perNode = 0, 0
	}
	// places holds how many ranks each node can take, the largest first.
	var places []int
	for _, count := range slices.Backward(slices.Sorted(slices.Values(cores))) {
		places = append(places, min(count/threads, cmp.Or(perNode, ranks)))
	}
	switch {
	case nodes > len(cores):
		problems.Add("nodes", "the job needs %s, and the allocation has %d", counted(nodes, "node"), len(cores))
	case places[0] == 0:
		problems.Add("threads", "a rank needs %d cores, and the allocation has at most %d on a node",
			threads, slices.Max(cores))
	case ranks > roomFor(cores, threads):
		problems.Add("ranks", "the job has %s, and the allocation has room for %d",
			describeRanks(ranks, threads), roomFor(cores, threads))
	case nodes > 0 && (ranks > roomFor(places[:nodes], 1) || places[nodes-1] == 0):
		problems.Add("ranksPerNode", "the job has %s on a node, and the allocation lacks %s with room for that",
			describeRanks(perNode, threads), counted(nodes, "node"))
	}
	return problems
}

// checkAsked is checkCores for an allocation that has yet to start. Its keeper checks the rest when it does.
func (h *Holding) checkAsked(job definitions.Resources) (problems fault.Problems) {
	heldRanks, heldNodes, heldPerNode := h.Asked.Layout()
	ranks, nodes, perNode := job.Layout()
	heldThreads, threads := countOr(h.Asked.Threads, 1), countOr(job.Threads, 1)
	switch {
	case nodes > cmp.Or(heldNodes, heldRanks):
		problems.Add("nodes", "the job needs %s, and the allocation has asked for no more than %d",
			counted(nodes, "node"), cmp.Or(heldNodes, heldRanks))
	case h.mayGetWholeNodes():
		// Nobody knows yet how many cores its nodes have.
	case ranks*threads > heldRanks*heldThreads:
		problems.Add("ranks", "the job has %s, and the allocation has asked for %s",
			describeRanks(ranks, threads), counted(heldRanks*heldThreads, "core"))
	case h.Asked.RanksPerNode != nil && max(perNode, 1)*threads > heldPerNode*heldThreads:
		problems.Add("ranksPerNode", "the job has %s on a node, and the allocation has asked for %s on each",
			describeRanks(max(perNode, 1), threads), counted(heldPerNode*heldThreads, "core"))
	}
	return problems
}

// checkDevices compares GPUs and memory. An allocation has those that it has named, or else whatever its nodes bring.
func (h *Holding) checkDevices(job definitions.Resources) (problems fault.Problems) {
	gpus, heldGPUs := countOr(job.GPUs, 0), max(countOr(h.Asked.GPUs, 0), h.Grant.GPUs)
	if gpus > heldGPUs && (h.Asked.GPUs != nil || !h.mayGetWholeNodes()) {
		problems.Add("gpus", "the job needs %s on a node, and the allocation has %d", counted(gpus, "GPU"), heldGPUs)
	}
	memory, _ := job.Given()["memory"].(int64)
	if held, named := h.Asked.Given()["memory"].(int64); named && memory > held {
		problems.Add("memory", "the job needs %s on a node, and the allocation has %s", job.Memory, h.Asked.Memory)
	}
	return problems
}

func describeRanks(ranks, threads int) string {
	if threads == 1 {
		return counted(ranks, "rank")
	}
	return fmt.Sprintf("%s of %d threads", counted(ranks, "rank"), threads)
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
