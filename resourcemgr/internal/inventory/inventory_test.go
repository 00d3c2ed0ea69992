package inventory

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestForeignTellsTheUsersNamesFromSlipways(t *testing.T) {
	schedulers := map[string]bool{"site": true}
	own := []string{"job.sh", "journal.3", "stdout", "stdout.pipe", "stderr.pipe.12", "check.ABCDEFG2", "site.ended"}
	assert.Empty(t, (&Item{Holds: own}).Foreign(schedulers))
	for _, name := range []string{"result", "stdout.txt", "stdout_pipe", ".notes", "site", "other.ended"} {
		assert.Equal(t, name, (&Item{Holds: append(own, name)}).Foreign(schedulers))
	}
}
