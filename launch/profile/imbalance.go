package profile

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"slipway/launch/profile/internal/model"
	"slipway/launch/rankset"
)

// Imbalance is a region in which some ranks have more work than the others.
type Imbalance struct {
	Summary   string      `json:"summary" jsonschema:"All of this in one sentence."`
	Region    string      `json:"region"`
	RegionID  int         `json:"regionId"`
	File      string      `json:"file,omitempty"`
	Line      int         `json:"line,omitempty"`
	SlowRanks rankset.Set `json:"slowRanks" jsonschema:"The ranks that are nearer to the maximum than to the mean, such as 0-3,8."`
	Slow      float64     `json:"slow" jsonschema:"The mean inclusive value of the slow ranks. It is without MPI if the tool recorded whole call paths."`
	Others    float64     `json:"others" jsonschema:"The same of the other ranks."`
	Wait      *Wait       `json:"wait,omitempty" jsonschema:"Left out if no MPI call takes the other ranks that much longer."`
}

// Wait is the MPI call in which the other ranks wait for the slow ones.
type Wait struct {
	Call  string  `json:"call"`
	File  string  `json:"file,omitempty" jsonschema:"Where the call is made, if the tool recorded lines."`
	Line  int     `json:"line,omitempty"`
	Extra float64 `json:"extra" jsonschema:"How much more one of the other ranks spends in it than a slow one, on average."`
}

const (
	// An imbalance is reported if its slowest rank is above the mean by leastImbalance of that mean, and by
	// leastCost of a rank's total.
	leastImbalance = 0.1
	leastCost      = 0.03
	// A callee that has this share of its caller's excess is named in its place.
	calleeShare = 0.6
	// A call is named if it makes up for this share of what the slow ranks take longer.
	waitShare = 0.25

	maxCandidates = 200
	maxImbalances = 5
)

// candidate is a region whose work is uneven.
type candidate struct {
	region int32
	// excess is the maximum less the mean.
	excess, mean float64
	// work and isSlow have an entry for each rank of the view.
	work   []float64
	isSlow []bool
}

// findImbalances names the uneven regions of a report that has its total and its splits.
func (r *Run) findImbalances(report *Report, view *View) (found []Imbalance) {
	if report.Ranks < 2 || view.calls {
		return nil
	}
	ranks := view.byRank()
	candidates := r.unevenRegions(view, ranks, leastCost*report.Total/float64(len(ranks)))
	if len(r.Paths) == 0 && report.Split != nil {
		// Without paths, a region's work includes its MPI calls, so one that only waits looks uneven too.
		candidates = slices.DeleteFunc(candidates, func(c *candidate) bool {
			slow, others := c.means(func(i int) float64 { return c.work[i] })
			slowInMPI, othersInMPI := c.means(func(i int) float64 { return report.RankSplits[i].MPI })
			return slowInMPI-othersInMPI > (slow-others)/2
		})
	}
	for _, c := range r.causes(candidates) {
		found = append(found, r.describeImbalance(c, view, ranks))
	}
	return found
}

// unevenRegions returns the regions with an excess of at least least, the largest first.
func (r *Run) unevenRegions(view *View, ranks [][]*Thread, least float64) (candidates []*candidate) {
	sums, maxima := make([]float64, len(r.Regions)), make([]float64, len(r.Regions))
	r.eachRanksWork(view, ranks, func(_ int, region int32, work float64) {
		sums[region] += work
		maxima[region] = max(maxima[region], work)
	})
	for id, region := range r.Regions {
		mean := sums[id] / float64(len(ranks))
		excess := maxima[id] - mean
		noise := samplingNoise(mean+excess/2, r.Steps[view.index], len(ranks))
		if excess > max(least, leastImbalance*mean, noise) && canBeCause(region) {
			candidates = append(candidates, &candidate{region: int32(id), excess: excess, mean: mean})
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.excess, a.excess) })
	candidates = candidates[:min(len(candidates), maxCandidates)]
	if len(candidates) == 0 {
		return nil
	}

	ofRegion := make([]*candidate, len(r.Regions))
	for _, c := range candidates {
		c.work, c.isSlow = make([]float64, len(ranks)), make([]bool, len(ranks))
		ofRegion[c.region] = c
	}
	r.eachRanksWork(view, ranks, func(rank int, region int32, work float64) {
		if c := ofRegion[region]; c != nil {
			c.work[rank], c.isSlow[rank] = work, work > c.mean+c.excess/2
		}
	})
	return candidates
}

// samplingNoise is how far above their mean chance may put the greatest of so many equal values, if they are
// counted in samples of one step each. The greatest of n is about sqrt(2 ln n) standard deviations up.
func samplingNoise(value, step float64, ranks int) float64 {
	const margin = 1
	return math.Sqrt(value*step) * (math.Sqrt(2*math.Log(float64(ranks))) + margin)
}

// eachRanksWork visits each rank's regions with their inclusive values, less the MPI calls under them.
func (r *Run) eachRanksWork(view *View, ranks [][]*Thread, visit func(rank int, region int32, work float64)) {
	work := make([]float64, len(r.Regions))
	callers := r.callersOfMPI()
	for rank, threads := range ranks {
		for _, thread := range threads {
			for i, id := range thread.Regions.IDs {
				work[id] += view.Inclusive(thread.Regions.Row(i))
			}
			for i, id := range thread.Paths.IDs {
				for _, caller := range callers[id] {
					work[caller] -= view.Inclusive(thread.Paths.Row(i))
				}
			}
		}
		for _, thread := range threads {
			for _, id := range thread.Regions.IDs {
				if work[id] > 0 {
					visit(rank, id, work[id])
				}
				work[id] = 0
			}
		}
	}
}

// callersOfMPI returns, for each path that ends in an outermost MPI call, the distinct regions above that call.
func (r *Run) callersOfMPI() [][]int32 {
	callers, inMPI := make([][]int32, len(r.Paths)), make([]bool, len(r.Paths))
	for id, path := range r.Paths {
		underMPI := path.Parent != NoParent && inMPI[path.Parent]
		inMPI[id] = underMPI || r.Regions[path.Region].Kind == model.MPI
		if underMPI || !inMPI[id] {
			continue
		}
		for node := path.Parent; node != NoParent; node = r.Paths[node].Parent {
			callers[id] = append(callers[id], r.Paths[node].Region)
		}
		slices.Sort(callers[id])
		callers[id] = slices.Compact(callers[id])
	}
	return callers
}

// causes picks one region for each imbalance, which shows in all callers of that region and in some of its callees.
func (r *Run) causes(candidates []*candidate) (causes []*candidate) {
	callees, callers := map[int32][]int32{}, map[int32][]int32{}
	for _, edge := range r.Edges {
		// The one region of a stripped C library calls main, and is called by everything else.
		if r.Regions[edge.Caller].Label == "[unknown]" {
			continue
		}
		callees[edge.Caller] = append(callees[edge.Caller], edge.Callee)
		callers[edge.Callee] = append(callers[edge.Callee], edge.Caller)
	}
	for len(candidates) > 0 && len(causes) < maxImbalances {
		cause := deepest(candidates, callees)
		causes = append(causes, cause)
		above, below := reachable(cause.region, callers), reachable(cause.region, callees)
		candidates = slices.DeleteFunc(candidates, func(c *candidate) bool {
			return c == cause || (above[c.region] || below[c.region]) && c.sharesSlowRanks(cause)
		})
	}
	return causes
}

// deepest follows the first candidate down to the last callee that has most of its excess.
func deepest(candidates []*candidate, callees map[int32][]int32) *candidate {
	first := candidates[0]
	cause := first
	for visited := map[*candidate]bool{first: true}; ; visited[cause] = true {
		below := reachable(cause.region, callees)
		next := slices.IndexFunc(candidates, func(c *candidate) bool {
			// A recursion leads back up the graph, but a caller never has less work.
			isCallee := below[c.region] && c.mean < cause.mean || slices.Contains(callees[cause.region], c.region)
			return isCallee && !visited[c] && c.excess >= calleeShare*first.excess && c.sharesSlowRanks(first)
		})
		if next < 0 {
			return cause
		}
		cause = candidates[next]
	}
}

// canBeCause leaves out MPI, the kernel and the system's libraries. Their uneven work shows in their callers,
// and the idle threads of OpenMP spin longest on the ranks that wait.
func canBeCause(region Region) bool {
	isSystem := model.IsSystem(region.File) || model.IsSystem(region.Group) || strings.HasPrefix(region.Group, "[") ||
		region.Name == "_start"
	return region.Kind != model.MPI && !region.Overlaps && !isSystem
}

// reachable returns the regions that one or more steps lead to.
func reachable(from int32, steps map[int32][]int32) map[int32]bool {
	reached := map[int32]bool{}
	for queue := []int32{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range steps[queue[0]] {
			if !reached[next] {
				reached[next] = true
				queue = append(queue, next)
			}
		}
	}
	return reached
}

func (c *candidate) sharesSlowRanks(other *candidate) bool {
	for rank, isSlow := range c.isSlow {
		if isSlow && other.isSlow[rank] {
			return true
		}
	}
	return false
}

// means returns the mean of a value over the slow ranks, and over the others.
func (c *candidate) means(value func(rank int) float64) (slow, others float64) {
	slowCount, otherCount := c.counts()
	for rank, isSlow := range c.isSlow {
		if isSlow {
			slow += value(rank)
		} else {
			others += value(rank)
		}
	}
	return slow / slowCount, others / otherCount
}

func (c *candidate) counts() (slow, others float64) {
	for _, isSlow := range c.isSlow {
		if isSlow {
			slow++
		}
	}
	return slow, float64(len(c.isSlow)) - slow
}

func (r *Run) describeImbalance(c *candidate, view *View, ranks [][]*Thread) Imbalance {
	var slowRanks []int
	for rank, isSlow := range c.isSlow {
		if isSlow {
			slowRanks = append(slowRanks, ranks[rank][0].Rank)
		}
	}
	region := r.Regions[c.region]
	found := Imbalance{
		Region:    region.Name,
		RegionID:  int(c.region),
		File:      region.File,
		Line:      region.Line,
		SlowRanks: rankset.Of(slowRanks...),
	}
	found.Slow, found.Others = c.means(func(rank int) float64 { return c.work[rank] })
	found.Wait = r.findWait(c, view, ranks, found.Slow-found.Others)
	found.Summary = found.sentence()
	return found
}

// findWait returns the MPI call that takes the other ranks longer than the slow ones by the amount nearest to gap.
func (r *Run) findWait(c *candidate, view *View, ranks [][]*Thread, gap float64) *Wait {
	extraOfCall, extraOfSite := make([]float64, len(r.Regions)), make([]float64, len(r.CallSites))
	slowCount, otherCount := c.counts()
	for rank, threads := range ranks {
		weight := 1 / otherCount
		if c.isSlow[rank] {
			weight = -1 / slowCount
		}
		for _, thread := range threads {
			for i, id := range thread.Regions.IDs {
				if r.Regions[id].Kind == model.MPI && !r.Regions[id].Overlaps {
					extraOfCall[id] += weight * view.Inclusive(thread.Regions.Row(i))
				}
			}
			for i, id := range thread.CallSites.IDs {
				extraOfSite[id] += weight * view.Inclusive(thread.CallSites.Row(i))
			}
		}
	}
	if id := nearest(extraOfSite, gap); id >= 0 {
		site := r.CallSites[id]
		line := r.SourceLines[site.Line]
		return &Wait{Call: r.Regions[site.Call].Name, File: line.File, Line: line.Line, Extra: extraOfSite[id]}
	}
	if id := nearest(extraOfCall, gap); id >= 0 {
		return &Wait{Call: r.Regions[id].Name, Extra: extraOfCall[id]}
	}
	return nil
}

// nearest returns the index of the value that is nearest to gap, or -1 if none is a fair share of it.
func nearest(values []float64, gap float64) int {
	best, least := -1, 0.0
	for i, value := range values {
		distance := max(value-gap, gap-value)
		if value >= waitShare*gap && (best < 0 || distance < least) {
			best, least = i, distance
		}
	}
	return best
}

func (i *Imbalance) sentence() string {
	text := fmt.Sprintf("%s takes %.1f times as much on %s as on the others", i.Region, i.Slow/i.Others, i.SlowRanks.Ranks())
	if i.Others < i.Slow/100 {
		text = fmt.Sprintf("%s runs on %s, and hardly or never on the others", i.Region, i.SlowRanks.Ranks())
	}
	if i.Wait != nil {
		text += ", which wait in " + i.Wait.Call
	}
	if i.Wait != nil && i.Wait.File != "" {
		text += fmt.Sprintf(" at %s:%d", filepath.Base(i.Wait.File), i.Wait.Line)
	}
	return text
}
