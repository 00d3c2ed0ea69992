// Package stacks gives a profile's values as call stacks: those that the tool recorded, or
// estimates from its callers and callees.
package stacks

import (
	"math"

	"slipway/launch/profile"
)

// Origin says where a tree's stacks come from.
type Origin int

// The origins.
const (
	Recorded Origin = iota
	Estimated
	// Flat stacks have one frame each, because the tool recorded no callers.
	Flat
)

// Tree holds the stacks of a run. A stack is named by the index of its innermost node.
type Tree struct {
	// Nodes grows as stacks are estimated. A parent precedes its children.
	Nodes  []profile.Path
	Origin Origin
	run    *profile.Run
	index  map[profile.Path]int32
}

// New returns the tree of a run.
func New(run *profile.Run) *Tree {
	if len(run.Paths) > 0 {
		return &Tree{Nodes: run.Paths, Origin: Recorded, run: run}
	}
	tree := &Tree{Origin: Flat, run: run, index: map[profile.Path]int32{}}
	for _, edge := range run.Edges {
		if tree.joins(edge) {
			tree.Origin = Estimated
			break
		}
	}
	return tree
}

// Scale is what a metric's values are multiplied by to be whole numbers: seconds become nanoseconds.
func Scale(metric profile.Metric) float64 {
	if metric.Unit == profile.Seconds {
		return 1e9
	}
	return 1
}

// Spread hands the exclusive values of some threads to add, stack by stack, scaled and
// rounded. A stack may come more than once. Where stacks are estimated, detail is about
// how many it may add to the fewest that will do.
func (t *Tree) Spread(view *profile.View, threads []*profile.Thread, detail int, add func(node int32, value float64)) {
	if t.Origin != Recorded {
		t.estimate(t.graphOf(view, threads), detail, add)
		return
	}
	scale := Scale(view.Metric)
	for _, thread := range threads {
		for i, node := range thread.Paths.IDs {
			if value := math.Round(view.Exclusive(thread.Paths.Row(i)) * scale); value != 0 {
				add(node, value)
			}
		}
	}
}

// joins reports whether an edge can be part of an estimated stack.
func (t *Tree) joins(edge profile.Edge) bool {
	return edge.Caller != edge.Callee && !t.run.Regions[edge.Caller].Overlaps && !t.run.Regions[edge.Callee].Overlaps
}

// child returns the node of a region under a parent, which it adds if need be.
func (t *Tree) child(parent, region int32) int32 {
	path := profile.Path{Parent: parent, Region: region}
	node, ok := t.index[path]
	if !ok {
		node = int32(len(t.Nodes))
		t.Nodes = append(t.Nodes, path)
		t.index[path] = node
	}
	return node
}
