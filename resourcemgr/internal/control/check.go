package control

import (
	"slipway/resourcemgr/internal/records"
)

// SaveCheck puts on record what a checker has found in a job.
func (c *Controller) SaveCheck(job records.Job, checked records.Checked) error {
	checked.JobState = job.State
	_, err := c.Records.Update(&records.Record{ID: job.ID, Submitted: job.Submitted}, func(r *records.Record) {
		r.Checked = &checked
	})
	return err
}
