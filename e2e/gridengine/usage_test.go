//go:build linux

package gridengine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

func TestGridEnginesAccountingTellsWhatAScriptUsed(t *testing.T) {
	s := onGridEngine(t, nil)
	job := s.Submit(M{"manager": "grid", "scriptText": "#$ -S /bin/sh -cwd -t 1-2 -l h_rt=600\n" + st.Burn("") + "\n"})
	used := st.UsageOnceKnown(s.Client, job.ID, func(used st.Usage) bool { return used.CPUTasks == 2 })
	used.AssertTwoBurns(t)
	assert.Equal(t, []any{600.0, 1, "process"}, []any{used.Walltime, used.Cores, used.PeakOf})
}
