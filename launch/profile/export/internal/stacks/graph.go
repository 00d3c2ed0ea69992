package stacks

import (
	"cmp"
	"math"
	"slices"

	"slipway/launch/profile"
)

// function is a region in a call graph.
type function struct {
	region               int32
	exclusive, inclusive float64
	callers, callees     []*call
	// rooted is the part of its value that no caller accounts for.
	rooted float64
	state  visit
	// pieces are the stacks that end in it.
	pieces []piece
}

// call is an edge. Its flow starts as what the tool measured, and ends as what balance allots.
type call struct {
	callee      *function
	count, flow float64
	closesCycle bool
}

type visit int

const (
	unseen visit = iota
	open
	done
)

// graphOf returns the threads' call graph without cycles, callers first. In it, what flows
// into a function equals its exclusive value and what flows out.
func (t *Tree) graphOf(view *profile.View, threads []*profile.Thread) []*function {
	functions := t.sumGraphs(view, threads)
	for _, f := range functions {
		f.rooted = f.inclusive
		for _, c := range f.callers {
			f.rooted -= c.flow
		}
		f.rooted = max(0, f.rooted)
	}
	order := calleesFirst(functions)
	for _, f := range order {
		f.balance()
	}
	slices.Reverse(order)
	return order
}

// sumGraphs adds up the call graphs that were measured in the threads.
func (t *Tree) sumGraphs(view *profile.View, threads []*profile.Thread) []*function {
	scale := Scale(view.Metric)
	var functions []*function
	byRegion, byEdge := map[int32]*function{}, map[int32]*call{}
	functionOf := func(region int32) *function {
		f := byRegion[region]
		if f == nil {
			f = &function{region: region}
			functions = append(functions, f)
			byRegion[region] = f
		}
		return f
	}
	for _, thread := range threads {
		for i, region := range thread.Regions.IDs {
			if !t.run.Regions[region].Overlaps {
				f, row := functionOf(region), thread.Regions.Row(i)
				f.exclusive += math.Round(view.Exclusive(row) * scale)
				f.inclusive += math.Round(view.Inclusive(row) * scale)
			}
		}
		for i, id := range thread.Edges.IDs {
			edge, row := t.run.Edges[id], thread.Edges.Row(i)
			if !t.joins(edge) {
				continue
			}
			c := byEdge[id]
			if c == nil {
				c = &call{callee: functionOf(edge.Callee)}
				caller := functionOf(edge.Caller)
				caller.callees = append(caller.callees, c)
				c.callee.callers = append(c.callee.callers, c)
				byEdge[id] = c
			}
			c.count += max(0, row.Calls())
			c.flow += max(0, math.Round(view.Inclusive(row)*scale))
		}
	}
	return functions
}

// calleesFirst sorts functions, and marks the calls that close a cycle. It searches from the
// roots along the costliest calls, so that those marked are the ones that lead back.
func calleesFirst(functions []*function) []*function {
	slices.SortStableFunc(functions, func(a, b *function) int {
		return cmp.Or(
			cmp.Compare(b.rooted, a.rooted),
			// A function without callers comes before one with any.
			cmp.Compare(min(len(a.callers), 1), min(len(b.callers), 1)),
			cmp.Compare(b.inclusive, a.inclusive),
		)
	})
	order := make([]*function, 0, len(functions))
	var search func(f *function)
	search = func(f *function) {
		if f.state != unseen {
			return
		}
		f.state = open
		slices.SortStableFunc(f.callees, func(a, b *call) int { return cmp.Compare(b.flow, a.flow) })
		for _, c := range f.callees {
			c.closesCycle = c.callee.state == open
			search(c.callee)
		}
		f.state = done
		order = append(order, f)
	}
	for _, f := range functions {
		search(f)
	}
	return order
}

// balance divides all that passes through f among its callers, in the measured proportions.
// Where the measurements add up, it changes nothing. f's callees must be balanced.
func (f *function) balance() {
	closesCycle := func(c *call) bool { return c.closesCycle }
	f.callers, f.callees = slices.DeleteFunc(f.callers, closesCycle), slices.DeleteFunc(f.callees, closesCycle)
	left := max(0, f.exclusive)
	for _, c := range f.callees {
		left += c.flow
	}
	weight := f.rooted
	for _, c := range f.callers {
		weight += c.flow
	}
	if weight == 0 {
		for _, c := range f.callers {
			c.flow = max(1, math.Round(c.count))
			weight += c.flow
		}
	}
	for _, c := range f.callers {
		if measured := c.flow; measured > 0 {
			c.flow = min(left, math.Round(left*(measured/max(weight, measured))))
			left, weight = left-c.flow, weight-measured
		}
	}
	f.rooted = left
}
