package monitor

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// listStarted returns the tasks of an array that have a journal, or nil if that is not known. While most tasks wait, one
// listing of the job's folder costs far less than a look for the files of each.
func (m *Monitor) listStarted(ctx context.Context, r *records.Record) map[int]bool {
	counts := r.Tasks.Count()
	if r.Adopted() || counts[lifecycle.Queued]+counts[lifecycle.Held] < r.Tasks.Len()/2 {
		return nil
	}
	names, err := m.Host.List(ctx, m.JobDirectory(r))
	if err != nil {
		// The reading of the journals tells what is wrong.
		return nil
	}
	started := map[int]bool{}
	for _, name := range names {
		file, index, _ := strings.Cut(name, ".")
		if task, err := strconv.Atoi(index); err == nil && slices.Contains(jobscript.JournalFiles[:], file) {
			started[task] = true
		}
	}
	return started
}
