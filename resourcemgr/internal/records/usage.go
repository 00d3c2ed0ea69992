package records

import (
	"time"

	"slipway/resourcemgr/lifecycle"
	"slipway/resourcemgr/usage"
)

// UsageOf returns what one task has used, or with NoTask the job as a whole. It is nil if nothing is on record.
func (r *Record) UsageOf(task int, unit *lifecycle.Unit) *usage.Usage {
	if !unit.State.Final() {
		return nil
	}
	sum := usage.Sum{
		Asked: usage.Figures{Walltime: time.Duration(r.Walltime).Seconds(), Cores: r.Cores},
		Array: task == NoTask && r.IsArray(),
	}
	if r.Memory > 0 {
		sum.Asked.Memory, sum.Asked.MemoryOf = r.Memory, usage.Node
	}
	if !sum.Array {
		sum.Add(unit.Used)
		return sum.Usage()
	}
	for _, task := range r.Tasks.All() {
		sum.Add(task.Used)
	}
	return sum.Usage()
}

// AwaitsUsage reports whether a unit has ended after a start, and more may yet be learnt of what it used.
func (r *Record) AwaitsUsage(u *lifecycle.Unit) bool {
	mayHaveRun := u.Attempts > 0 || (r.Adopted() && u.NativeID != "")
	return mayHaveRun && !MayChange(u) && !u.Accounted
}
