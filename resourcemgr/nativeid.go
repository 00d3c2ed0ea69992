package resourcemgr

import (
	"context"
	"slices"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/identity"
)

// identity returns what tells the job from others that have its native id.
func (r *record) identity() *identity.Job {
	return &identity.Job{
		Token:       tokenOf(r.Folder),
		Name:        r.Name,
		Interactive: r.Interactive,
		Registered:  r.Submitted,
		Accepted:    r.Accepted,
		Superseded:  r.Superseded,
		Marks:       r.Marks,
	}
}

// reassignedIDs asks the scheduler which of a job's native ids now belong to other jobs. No command may be
// sent to those. An id that the scheduler does not list is not among them: its answer may come from a cache.
func (c *session) reassignedIDs(ctx context.Context, r *record) ([]string, error) {
	if !c.definition().Honours("nativeId") {
		// Its commands find a job by the folder, which no other job has.
		return nil, nil
	}
	answer, err := c.reportsOn(ctx, definitions.Status, []*record{r})
	if err != nil {
		return nil, err
	}
	return answer.about(r).reassigned, nil
}

// checkNativeID fails if a command that names one of the job's native ids would reach another job.
func (c *session) checkNativeID(ctx context.Context, r *record, nativeID string) error {
	reassigned, err := c.reassignedIDs(ctx, r)
	if err != nil {
		return err
	}
	if slices.Contains(reassigned, nativeID) {
		c.askAll(0)
		return errReassigned(r, nativeID)
	}
	return nil
}

func errReassigned(r *record, nativeID string) error {
	return fault.New(fault.Conflict, "the scheduler no longer has job %s, and its id %s is now another job's", r.ID, nativeID)
}

// supersede notes, in the records of earlier jobs, that the scheduler has given their id to a new one.
// Where a definition has no other means to tell jobs apart, that is all that does.
func (c *session) supersede(newer *record) {
	if newer.NativeID == "" || !c.definition().Honours("nativeId") {
		return
	}
	for _, r := range c.service.jobs.liveRecords(c.config.Name) {
		if r.NativeID == newer.NativeID && r.Cluster == newer.Cluster && r.Host == newer.Host && !r.is(newer) {
			// A record that cannot be read says so to whoever asks for it.
			_, _ = c.update(r, func(r *record) { r.Superseded = true })
		}
	}
}
