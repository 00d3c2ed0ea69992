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

// estimate pours a balanced graph down from its roots. A piece is split among a function's own
// work and its callees in proportion, as gprof assumes. That alone would make a stack of every
// path, of which there can be exponentially many. So shares below a grain are not split off:
// what is left of the pieces fills what is left of the outlets in turn, which makes at most one
// more stack for each outlet. Either way, each function and each call keeps its exact sum.
func (t *Tree) estimate(functions []*function, detail int, add func(node int32, value float64)) {
	total := 0.0
	for _, f := range functions {
		total += f.rooted
	}
	grain := max(1, total/float64(max(detail, 1)))
	var outlets, left []float64
	for _, f := range functions {
		if f.exclusive < 0 {
			// TAU's compensation for its own overhead can overshoot.
			add(t.child(profile.NoParent, f.region), f.exclusive)
		}
		if f.rooted > 0 {
			f.pieces = append(f.pieces, piece{t.child(profile.NoParent, f.region), f.rooted})
		}
		// The last outlet is the function's own work.
		outlets = outlets[:0]
		through := max(0, f.exclusive)
		for _, c := range f.callees {
			outlets, through = append(outlets, c.flow), through+c.flow
		}
		outlets = append(outlets, max(0, f.exclusive))
		left = append(left[:0], outlets...)
		pour := func(p *piece, outlet int, value float64) {
			p.value, left[outlet] = p.value-value, left[outlet]-value
			if outlet == len(f.callees) {
				add(p.node, value)
				return
			}
			callee := f.callees[outlet].callee
			callee.pieces = append(callee.pieces, piece{t.child(p.node, callee.region), value})
		}

		f.pieces = merged(f.pieces)
		for i := range f.pieces {
			p := &f.pieces[i]
			if p.value < grain {
				continue
			}
			fraction := p.value / through
			for outlet, size := range outlets {
				if share := min(math.Round(size*fraction), p.value, left[outlet]); share >= grain {
					pour(p, outlet, share)
				}
			}
		}
		for i, outlet := 0, 0; i < len(f.pieces) && outlet < len(left); {
			switch p := &f.pieces[i]; {
			case p.value > 0 && left[outlet] > 0:
				pour(p, outlet, min(p.value, left[outlet]))
			case p.value > 0:
				outlet++
			default:
				i++
			}
		}
		f.pieces = nil
	}
}

// merged joins the pieces of one stack, which both ways of pouring may have made.
func merged(pieces []piece) []piece {
	if len(pieces) < 2 {
		return pieces
	}
	places, joined := make(map[int32]int, len(pieces)), pieces[:0]
	for _, p := range pieces {
		if at, ok := places[p.node]; ok {
			joined[at].value += p.value
			continue
		}
		places[p.node], joined = len(joined), append(joined, p)
	}
	return joined
}
