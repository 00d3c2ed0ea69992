package export

import (
	"cmp"
	"slices"

	"slipway/launch/profile"
	"slipway/launch/profile/export/internal/stacks"
)

const (
	// maxFrames is the most frames that a metric's flame graph has. The narrowest are left out.
	maxFrames = 10_000
	maxDepth  = 1000
)

// frame is a depth, a region, and its inclusive and exclusive value under one stack.
type frame [4]number

// flameFrames returns the call tree of a metric, each frame before its callees and the widest first.
func flameFrames(tree *stacks.Tree, view *profile.View, shown *regionList) []frame {
	own := map[int32]float64{}
	tree.Spread(view, view.Threads, maxFrames/2, func(node int32, value float64) { own[node] += value })
	inclusive := make([]float64, len(tree.Nodes))
	var nodes []int32
	for node, path := range slices.Backward(tree.Nodes) {
		inclusive[node] += max(0, own[int32(node)])
		if inclusive[node] == 0 {
			continue
		}
		nodes = append(nodes, int32(node))
		if path.Parent != profile.NoParent {
			inclusive[path.Parent] += inclusive[node]
		}
	}
	// A caller is at least as wide as its callees and has a lower index, so none is cut off from its caller.
	slices.SortFunc(nodes, func(a, b int32) int {
		return cmp.Or(cmp.Compare(inclusive[b], inclusive[a]), cmp.Compare(a, b))
	})
	callees := map[int32][]int32{}
	for _, node := range nodes[:min(len(nodes), maxFrames)] {
		parent := tree.Nodes[node].Parent
		callees[parent] = append(callees[parent], node)
	}

	frames, scale := []frame{}, stacks.Scale(view.Metric)
	var descend func(parent int32, depth int)
	descend = func(parent int32, depth int) {
		for _, node := range callees[parent] {
			region := shown.indexOf(int(tree.Nodes[node].Region))
			frames = append(frames, frame{
				number(depth), number(region), number(inclusive[node] / scale), number(own[node] / scale),
			})
			if depth < maxDepth {
				descend(node, depth+1)
			}
		}
	}
	descend(profile.NoParent, 1)
	return frames
}

func flameNote(origin stacks.Origin) string {
	switch origin {
	case stacks.Estimated:
		return "Stacks are estimated from callers and callees."
	case stacks.Flat:
		return "No call paths were recorded, so these are exclusive values side by side."
	}
	return ""
}
