package usage

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const gib = 1 << 30

func TestTheLargerMeasurementHolds(t *testing.T) {
	own := Figures{Elapsed: 9.5, CPUTime: 30, PeakMemory: 2 * gib, PeakOf: Process}
	sampled := Figures{Elapsed: 10, CPUTime: 4, Cores: 8, PeakMemory: 1 << 20, PeakOf: Job}
	assert.Equal(t, Figures{Elapsed: 10, CPUTime: 30, Cores: 8, PeakMemory: 2 * gib, PeakOf: Process}, own.With(sampled))
	sampled.PeakMemory = 7 * gib
	assert.Equal(t, Job, own.With(sampled).PeakOf)
}

func TestAJobInWords(t *testing.T) {
	sum := Sum{Asked: Figures{Walltime: 7200, Cores: 16, Memory: 64 * gib, MemoryOf: Node}}
	sum.Add(Figures{Elapsed: 2467, CPUTime: 37872, PeakMemory: 1950 << 20, PeakOf: Process})
	assert.Equal(t, []Line{
		{"time", "41m7s of 2h (34%)"},
		{"CPU", "10h31m12s, 96% of 16 cores"},
		{"peak memory", "1.9 GiB in the largest process; asked for 64 GiB on each node"},
	}, sum.Usage().Lines)
}

func TestWhatIsUnknownIsLeftOut(t *testing.T) {
	sum := Sum{Asked: Figures{Walltime: 600, Memory: gib, MemoryOf: Node}}
	sum.Add(Figures{Cores: 4})
	assert.Nil(t, sum.Usage())

	sum.Add(Figures{Elapsed: 0.0404, CPUTime: 0.02})
	assert.Zero(t, sum.Usage().CPUEfficiency)
	assert.Equal(t, []Line{{"time", "40ms of 10m (under 1%)"}, {"CPU", "20ms"}}, sum.Usage().Lines)
}

func TestATaskWithoutFiguresDoesNotCountAsIdle(t *testing.T) {
	sum := Sum{Asked: Figures{Cores: 2}, Array: true}
	sum.Add(Figures{Elapsed: 10, CPUTime: 20, PeakMemory: gib, PeakOf: Job})
	sum.Add(Figures{Elapsed: 30, CPUTime: 20, PeakMemory: 3 * gib, PeakOf: Job})
	sum.Add(Figures{Elapsed: 90})
	sum.Add(Figures{})
	assert.Equal(t, []Line{
		{"time", "1m30s, in the longest task"},
		{"CPU", "40s in 2 tasks, 50% of 2 cores"},
		{"peak memory", "3 GiB in all processes together, as sampled"},
	}, sum.Usage().Lines)
}
