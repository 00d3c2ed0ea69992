package sessions

import (
	"fmt"
	"time"

	"slipway/resourcemgr"
	"slipway/resourcemgr/expiry"
	"slipway/resourcemgr/lifecycle"
)

// warnOfExpiry tells the user when the allocation that the session's job is within is about to end.
// It returns when either has ended.
func (s *Debugging) warnOfExpiry(allocation string) {
	alarms := expiry.New(func(held resourcemgr.Job) {
		left := time.Until(held.Allocation.Ends).Round(time.Second)
		s.watcher.Note(fmt.Sprintf("warning: allocation %s ends in %v, and this session with it", held.ID, left))
	})
	defer alarms.Close()
	// The session's own job shows whatever keeps the allocation from being followed.
	_, _ = s.parts.Jobs.Observe(s.ctx, allocation, resourcemgr.NoTask, lifecycle.Completed, alarms.Note)
}
