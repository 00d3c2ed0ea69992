package jobscript

import (
	_ "embed"

	"slipway/definitions/shell"
)

//go:embed claim.sh
var claimScript string

// ClaimScript returns shell code that claims a job's tasks for one copy of the job, unless another has started them.
// It prints a line with the owner of each.
func ClaimScript(directory, nativeID string, tasks []int) string {
	arguments := []string{nativeID}
	for _, task := range tasks {
		arguments = append(arguments, Path(directory, JournalFiles[0], task))
	}
	return shell.WithArguments(claimScript, arguments...)
}
