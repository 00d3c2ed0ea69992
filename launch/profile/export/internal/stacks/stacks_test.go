package stacks

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/launch/profile"
)

// callGraph is a call graph of one thread. Its regions are named by their numbers.
type callGraph struct {
	exclusive, inclusive []float64
	edges                []profile.Edge
	flows                []float64
}

func (s *callGraph) call(caller, callee int, flow float64) {
	s.edges, s.flows = append(s.edges, profile.Edge{Caller: int32(caller), Callee: int32(callee)}), append(s.flows, flow)
}

// spread returns the estimated stacks, as "0 2 5", and each region's flat and cumulative value.
func (s *callGraph) spread(t *testing.T, detail int) (stacks map[string]float64, flat, cumulative []float64) {
	run := &profile.Run{
		Metrics: []profile.Metric{{Name: "Ir", Unit: profile.Count}},
		Regions: make([]profile.Region, len(s.exclusive)), Edges: s.edges, Threads: make([]profile.Thread, 1),
	}
	for i := range s.exclusive {
		run.Threads[0].Regions.Append(int32(i), profile.Row{1, 0, s.exclusive[i], s.inclusive[i]})
	}
	for i, flow := range s.flows {
		run.Threads[0].Edges.Append(int32(i), profile.Row{1, 0, 0, flow})
	}
	view, err := run.Select(profile.Query{})
	require.NoError(t, err)
	stacks, flat, cumulative = map[string]float64{}, make([]float64, len(s.exclusive)), make([]float64, len(s.exclusive))
	tree := New(run)
	tree.Spread(view, view.Threads, detail, func(node int32, value float64) {
		flat[tree.Nodes[node].Region] += value
		var regions []int32
		for ; node != profile.NoParent; node = tree.Nodes[node].Parent {
			regions = append(regions, tree.Nodes[node].Region)
			cumulative[tree.Nodes[node].Region] += value
		}
		slices.Reverse(regions)
		stacks[strings.Trim(fmt.Sprint(regions), "[]")] += value
	})
	return stacks, flat, cumulative
}

func TestACalleeIsSharedInProportion(t *testing.T) {
	s := callGraph{exclusive: []float64{0, 0, 0, 40, 360}, inclusive: []float64{400, 300, 100, 400, 360}}
	s.call(0, 1, 300)
	s.call(0, 2, 100)
	s.call(1, 3, 300)
	s.call(2, 3, 100)
	s.call(3, 4, 360)
	stacks, _, _ := s.spread(t, 1000)
	require.Equal(t, map[string]float64{"0 1 3": 30, "0 2 3": 10, "0 1 3 4": 270, "0 2 3 4": 90}, stacks)
}

func TestRecursionIsFolded(t *testing.T) {
	// As callgrind has it, a recursive call's value counts again at each level.
	s := callGraph{exclusive: []float64{50, 30, 20}, inclusive: []float64{90, 100, 100}}
	s.call(0, 1, 400)
	s.call(1, 0, 380)
	s.call(1, 1, 900)
	s.call(2, 0, 80)
	stacks, _, _ := s.spread(t, 1000)
	require.Equal(t, map[string]float64{"2": 20, "2 0": 50, "2 0 1": 30}, stacks)
}

func TestCallsThatWereNotTimedStillJoinStacks(t *testing.T) {
	s := callGraph{exclusive: []float64{1, 8}, inclusive: []float64{0, 0}}
	s.call(0, 1, 0)
	stacks, _, _ := s.spread(t, 1000)
	require.Equal(t, map[string]float64{"0": 1, "0 1": 8}, stacks)
}

func TestExponentiallyManyPaths(t *testing.T) {
	// Both functions of each level call both of the next: 2^200 paths.
	const levels, detail = 200, 1000
	var s callGraph
	for level := range levels {
		for side := range 2 {
			s.exclusive, s.inclusive = append(s.exclusive, 2e6), append(s.inclusive, float64(levels-level)*2e6)
			if level+1 < levels {
				s.call(2*level+side, 2*level+2, float64(levels-level-1)*1e6)
				s.call(2*level+side, 2*level+3, float64(levels-level-1)*1e6)
			}
		}
	}
	stacks, flat, cumulative := s.spread(t, detail)
	require.Equal(t, s.exclusive, flat)
	require.Equal(t, s.inclusive, cumulative)
	require.LessOrEqual(t, len(stacks), detail+len(s.edges)+len(s.exclusive))
}

func TestGraphsWithoutCyclesKeepEverySum(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		size := 1 + random.IntN(40)
		s := callGraph{exclusive: make([]float64, size), inclusive: make([]float64, size)}
		for callee := size - 1; callee >= 0; callee-- {
			s.exclusive[callee] = float64(random.Int64N(1 << random.IntN(40)))
			s.inclusive[callee] += s.exclusive[callee]
			left := s.inclusive[callee]
			for _, caller := range random.Perm(callee)[:min(callee, 4)] {
				flow := float64(random.Int64N(int64(left) + 1))
				s.call(caller, callee, flow)
				s.inclusive[caller], left = s.inclusive[caller]+flow, left-flow
			}
		}
		_, flat, cumulative := s.spread(t, random.IntN(2000))
		require.Equal(t, s.exclusive, flat, "seed %d", seed)
		require.Equal(t, s.inclusive, cumulative, "seed %d", seed)
	}
}

func TestAnyGraphKeepsItsExclusiveValues(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		value := func() float64 { return float64(random.Int64N(1<<random.IntN(40)) - 3) }
		size := 1 + random.IntN(30)
		var s callGraph
		for caller := range size {
			s.exclusive, s.inclusive = append(s.exclusive, value()), append(s.inclusive, value())
			for _, callee := range random.Perm(size)[:random.IntN(min(size, 6))] {
				s.call(caller, callee, value())
			}
		}
		_, flat, _ := s.spread(t, random.IntN(2000))
		require.Equal(t, s.exclusive, flat, "seed %d", seed)
	}
}
