package lifecycle

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDetailNamesTheRankThatFailedFirst(t *testing.T) {
	for want, status := range map[string]Status{
		"exit code 3":                      {ExitCode: new(3)},
		"rank 2: exit code 42":             {Rank: new(2), ExitCode: new(42)},
		"rank 0: signal SEGV":              {Rank: new(0), Signal: "SEGV"},
		"outOfMemory, rank 1: signal KILL": {Rank: new(1), Signal: "KILL", Reason: "outOfMemory"},
		"rank 3":                           {Rank: new(3)},
	} {
		status.State = Failed
		assert.Equal(t, want, status.Detail(nil))
	}
}
