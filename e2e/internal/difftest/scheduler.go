package difftest

import (
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/BurntSushi/toml"
)

// scheduler is a scheduler.toml. It has its own commands, so that a fault in Slipway's definition cannot hide itself.
// All but Submit are shell lines, which find the job's native id in $JOB.
type scheduler struct {
	Definition string
	// Submit submits job.sh. The words OPTIONS and ARGUMENTS stand for those of the case.
	Submit string
	// ID finds the native id in Submit's output, as its first group.
	ID *regexp.Regexp
	// Live succeeds until the job has ended, its output has arrived and Record knows of that.
	Live string
	// Record prints what the scheduler knows of a job that waits or has ended, with one fact on each line.
	Record string
	// Outcome prints a pattern for how an ended job must begin in Slipway's words, such as "failed 3" or "cancelled".
	Outcome string
	Cancel  string
	// OtherIDs prints the ids that the job's tasks or components have for themselves.
	OtherIDs string
	// Collect moves what the job has written elsewhere, such as in the home folder, into the current folder.
	Collect string
	// Ignore matches what differs between any two jobs, such as times.
	Ignore []*regexp.Regexp
}

func readScheduler(folder string) (*scheduler, error) {
	path := filepath.Join(folder, "scheduler.toml")
	var s scheduler
	read, err := toml.DecodeFile(path, &s)
	if err != nil {
		return nil, err
	}
	if unknown := read.Undecoded(); len(unknown) > 0 {
		return nil, fmt.Errorf("%s has the unknown keys %v", path, unknown)
	}
	for _, key := range []string{"definition", "submit", "id", "live", "record", "outcome", "cancel"} {
		if !read.IsDefined(key) {
			return nil, fmt.Errorf("%s lacks the key %s", path, key)
		}
	}
	return &s, nil
}
