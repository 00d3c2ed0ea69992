//go:build linux

package ssh

import (
	"testing"

	"slipway/cmd/bench/figure"
)

// An iteration is twelve minutes of a busy hour, without the pauses: 96 jobs and an interruption.
// One more comes first, to fill what is filled once. The heap is compared with no manager running.
func BenchmarkChurn(b *testing.B) {
	c := newChurner(b)
	churn := func() {
		c.interrupt()
		for range 12 {
			for _, manager := range churnManagers {
				c.work(manager)
			}
		}
	}
	churn()
	c.settleAll()
	before := c.Probe().Heap
	for b.Loop() {
		churn()
	}
	c.settleAll()
	figure.Value(b, "growth of the live heap in a busy hour", float64(c.Probe().Heap-before)/1024*5/float64(b.N), "KB", 100)
}
