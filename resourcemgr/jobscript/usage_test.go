//go:build linux

package jobscript

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFiguresDoNotBringBackAJournalThatWasRemoved(t *testing.T) {
	journal := filepath.Join(t.TempDir(), "journal")
	said, err := exec.Command("perl", "runtime/usage.pl", "3", "job", journal).CombinedOutput()
	assert.EqualError(t, err, "exit status 3")
	assert.Empty(t, said)
	assert.NoFileExists(t, journal)
}
