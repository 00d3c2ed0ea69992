package callgrind

import "slipway/launch/profile/internal/model"

// costs collects one part of a file, and then gives the open thread its lines and its split.
//
// Callgrind has the cost of each line and of each call, but no stacks. So how much of a call was spent in MPI
// is known only for the called function as a whole, and each of its calls is taken to have that share.
type costs struct {
	b         *model.Builder
	functions map[*level]*functionCosts
	lines     map[int32]*lineCosts
	// Both orders are those of the file, so that sums do not vary.
	functionOrder []*functionCosts
	lineOrder     []*lineCosts
}

// The slices of these three types have a value for each metric.

type functionCosts struct {
	*level
	own, received []float64
	calls         []call
	lines         []*lineCosts
	reached       bool
	// shares is nil until it is worked out.
	shares   []shares
	visiting bool
}

type call struct {
	callee *functionCosts
	// line is nil unless it is the user's.
	line *lineCosts
	cost []float64
}

type lineCosts struct {
	id int32
	// outer is from the outermost level of the line's function, and inner from the other levels of a recursion.
	outer, inner []lineValue
	// recurses is set if the line calls into a recursion, so that outer has all that inner has.
	recurses bool
	// reached is set unless the line ran only within MPI or I/O calls, whose cost is their caller's.
	reached bool
}

type lineValue struct{ exclusive, inclusive, mpi float64 }

// shares are fractions of a function's inclusive cost. withoutLines is what is spent before any line of the user's.
type shares struct{ mpi, io, withoutLines float64 }

func newCosts(b *model.Builder) *costs {
	return &costs{b: b, functions: map[*level]*functionCosts{}, lines: map[int32]*lineCosts{}}
}

func (c *costs) function(l *level) *functionCosts {
	f := c.functions[l]
	if f == nil {
		f = &functionCosts{level: l, own: make([]float64, len(c.b.Metrics)), received: make([]float64, len(c.b.Metrics))}
		c.functions[l] = f
		c.functionOrder = append(c.functionOrder, f)
	}
	return f
}

// line returns the costs of one of a function's lines, or nil for NoLine.
func (c *costs) line(f *functionCosts, id int32) *lineCosts {
	if id == model.NoLine {
		return nil
	}
	l := c.lines[id]
	if l == nil {
		l = &lineCosts{id: id, outer: make([]lineValue, len(c.b.Metrics)), inner: make([]lineValue, len(c.b.Metrics))}
		c.lines[id] = l
		c.lineOrder = append(c.lineOrder, l)
	}
	f.lines = append(f.lines, l)
	return l
}

// add adds what a level of the line's function has spent in it.
func (l *lineCosts) add(in *level, metric int, value lineValue) {
	sum := &l.inner[metric]
	if in.outermost {
		sum = &l.outer[metric]
	}
	sum.exclusive += value.exclusive
	sum.inclusive += value.inclusive
	sum.mpi += value.mpi
}

// addOwn takes the exclusive cost of a line, which may be NoLine, of a function.
func (c *costs) addOwn(in *level, line int32, cost []float64) {
	f := c.function(in)
	l := c.line(f, line)
	for metric, value := range cost {
		f.own[metric] += value
		if l != nil {
			l.add(in, metric, lineValue{exclusive: value, inclusive: value})
		}
	}
}

// addCall takes the inclusive cost of the calls that a line has made of one function, and keeps the slice.
func (c *costs) addCall(caller, callee *level, line int32, cost []float64) {
	from, to := c.function(caller), c.function(callee)
	l := c.line(from, line)
	if l != nil && !callee.outermost {
		l.recurses = true
	}
	if from == to {
		return
	}
	from.calls = append(from.calls, call{to, l, cost})
	for metric, value := range cost {
		to.received[metric] += value
	}
}

// maxChain bounds the depth to which calls are followed.
const maxChain = 10_000

// findShares sets the shares of a function and of all that it calls. A call that closes a cycle is left out.
func (f *functionCosts) findShares(depth int) {
	if f.shares != nil || f.visiting || depth > maxChain {
		return
	}
	f.visiting = true
	for _, call := range f.calls {
		call.callee.findShares(depth + 1)
	}
	all := make([]shares, len(f.own))
	for metric := range all {
		all[metric] = f.sharesOf(metric)
	}
	f.shares = all
}

func (f *functionCosts) sharesOf(metric int) shares {
	switch f.kind {
	case model.MPI:
		return shares{mpi: 1, withoutLines: 1}
	case model.IO:
		return shares{io: 1, withoutLines: 1}
	}
	total := f.own[metric]
	sum := shares{withoutLines: total}
	for _, call := range f.calls {
		if call.callee.shares == nil {
			continue
		}
		cost, part := call.cost[metric], call.callee.shares[metric]
		total += cost
		sum.mpi += cost * part.mpi
		sum.io += cost * part.io
		sum.withoutLines += cost * part.withoutLines
	}
	if total == 0 {
		return shares{}
	}
	if f.hasLines {
		sum.withoutLines = 0
	}
	return shares{sum.mpi / total, sum.io / total, sum.withoutLines / total}
}

// reach marks the lines of a function, and of all that it calls short of MPI and I/O.
func (f *functionCosts) reach() {
	for queue := []*functionCosts{f}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if next.reached || next.kind != model.Computing {
			continue
		}
		next.reached = true
		for _, l := range next.lines {
			l.reached = true
		}
		for _, call := range next.calls {
			queue = append(queue, call.callee)
		}
	}
}

// finish adds the part's lines, call sites and split to the open thread.
func (c *costs) finish() {
	for _, f := range c.functionOrder {
		f.findShares(0)
	}
	for _, f := range c.functionOrder {
		for metric := range f.own {
			c.finishFunction(f, metric)
		}
	}
	for _, l := range c.lineOrder {
		if !l.reached {
			continue
		}
		for metric, sum := range l.outer {
			inner := l.inner[metric]
			sum.exclusive += inner.exclusive
			if !l.recurses {
				sum.inclusive, sum.mpi = sum.inclusive+inner.inclusive, sum.mpi+inner.mpi
			}
			c.b.AddLine(l.id, metric, sum.exclusive, max(sum.inclusive, sum.exclusive), sum.mpi)
		}
	}
}

func (c *costs) finishFunction(f *functionCosts, metric int) {
	inclusive := f.own[metric]
	for _, call := range f.calls {
		cost, part := call.cost[metric], call.callee.shares[metric]
		inclusive += cost
		if call.line == nil {
			continue
		}
		call.line.add(f.level, metric, lineValue{cost * part.withoutLines, cost, cost * part.mpi})
		if call.callee.kind == model.MPI {
			c.b.AddCallSite(call.line.id, call.callee.region, metric, cost)
		}
	}
	// What no call accounts for starts here, as at the top of a thread.
	if start := inclusive - f.received[metric]; start > 0 {
		f.reach()
		c.b.AddSplit(model.MPI, metric, start*f.shares[metric].mpi)
		c.b.AddSplit(model.IO, metric, start*f.shares[metric].io)
	}
}
