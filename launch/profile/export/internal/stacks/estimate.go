package stacks

import (
	"math"

	"slipway/launch/profile"
)

// piece is the part of a function's inclusive value that arose under one stack.
type piece struct {
	node  int32
	value float64
}

// estimate distributes the values of a balanced graph from its roots down. A piece is split among a function's
// own work and its callees in proportion, as gprof assumes. That alone would make a stack of every path, of
// which there can be exponentially many. So shares below a minimum are not split off, and are assigned in order
// afterwards. Either way, each function and each call keeps its exact sum.
func (t *Tree) estimate(functions []*function, detail int, add func(node int32, value float64)) {
	total := 0.0
	for _, f := range functions {
		total += f.rooted
	}
	minShare := max(1, total/float64(max(detail, 1)))
	s := &splitter{tree: t, add: add}
	for _, f := range functions {
		if f.exclusive < 0 {
			// TAU's compensation for its own overhead can overshoot.
			add(t.child(profile.NoParent, f.region), f.exclusive)
		}
		if f.rooted > 0 {
			f.pieces = append(f.pieces, piece{t.child(profile.NoParent, f.region), f.rooted})
		}
		s.begin(f)
		s.splitInProportion(minShare)
		s.assignRemainders()
		f.pieces = nil
	}
}

// splitter divides the pieces of one function among its targets: each of its callees, and last its own work.
type splitter struct {
	tree *Tree
	add  func(node int32, value float64)

	f *function
	// sizes holds the value of each target, and left the part of that which no piece has given yet.
	sizes, left []float64
	// total is the sum of sizes.
	total float64
}

func (s *splitter) begin(f *function) {
	f.pieces = merged(f.pieces)
	own := max(0, f.exclusive)
	s.f, s.sizes, s.total = f, s.sizes[:0], own
	for _, c := range f.callees {
		s.sizes = append(s.sizes, c.flow)
		s.total += c.flow
	}
	s.sizes = append(s.sizes, own)
	s.left = append(s.left[:0], s.sizes...)
}

// splitInProportion gives each target its share of each piece, if that is at least minShare.
func (s *splitter) splitInProportion(minShare float64) {
	for i := range s.f.pieces {
		p := &s.f.pieces[i]
		if p.value < minShare {
			continue
		}
		fraction := p.value / s.total
		for target, size := range s.sizes {
			if share := min(math.Round(size*fraction), p.value, s.left[target]); share >= minShare {
				s.assign(p, target, share)
			}
		}
	}
}

// assignRemainders fills what is left of the targets, in order, from what is left of the pieces.
// That makes at most one more stack for each target.
func (s *splitter) assignRemainders() {
	for i, target := 0, 0; i < len(s.f.pieces) && target < len(s.left); {
		p := &s.f.pieces[i]
		switch {
		case p.value > 0 && s.left[target] > 0:
			s.assign(p, target, min(p.value, s.left[target]))
		case p.value > 0:
			target++
		default:
			i++
		}
	}
}

// assign moves a value from a piece to a target.
func (s *splitter) assign(p *piece, target int, value float64) {
	p.value -= value
	s.left[target] -= value
	if target == len(s.f.callees) {
		s.add(p.node, value)
		return
	}
	callee := s.f.callees[target].callee
	callee.pieces = append(callee.pieces, piece{s.tree.child(p.node, callee.region), value})
}

// merged joins the pieces of one stack, of which splitInProportion and assignRemainders may each have made one.
func merged(pieces []piece) []piece {
	if len(pieces) < 2 {
		return pieces
	}
	indexes, joined := make(map[int32]int, len(pieces)), pieces[:0]
	for _, p := range pieces {
		if at, ok := indexes[p.node]; ok {
			joined[at].value += p.value
			continue
		}
		indexes[p.node] = len(joined)
		joined = append(joined, p)
	}
	return joined
}
