package output

import (
	"context"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// Follow passes each new page of output to emit, up to the one that is done. Once
// finish closes, it passes on what has been written by then, and returns.
func (o *Reader) Follow(
	ctx context.Context, id string, task int, extent Extent, finish <-chan struct{}, emit func(Output) error,
) error {
	return o.NewPass().Follow(ctx, id, task, extent, finish, emit)
}

// Follow is Reader.Follow.
func (p *Pass) Follow(
	ctx context.Context, id string, task int, extent Extent, finish <-chan struct{}, emit func(Output) error,
) error {
	o := p.reader
	o.records.Follow()
	r, err := o.records.Peek(id)
	if err != nil {
		return err
	}
	if r.Host != "" {
		o.remoteFollowers.Add(1)
		defer o.remoteFollowers.Add(-1)
	}
	changed, stop := o.records.Watch(id)
	defer stop()

	var pause time.Duration
	// Once finishing, sizeAtFinish is the size that the next read has found.
	finishing, sizeAtFinish := false, int64(-1)
	for {
		r, err := o.records.Peek(id)
		if err != nil {
			return err
		}
		page, err := p.readFollowed(ctx, r, task, extent)
		if err != nil {
			return err
		}
		if page.Size < extent.Offset && page.Size > 0 {
			// The job has replaced the file, as >/dev/stderr does.
			extent.Offset = 0
			continue
		}
		if finishing && sizeAtFinish < 0 {
			sizeAtFinish = page.Size
		}
		news := page.Next > page.Offset
		if news || page.Done {
			if err := emit(page); err != nil || page.Done {
				return err
			}
		}
		if finishing && (!news || page.Next >= sizeAtFinish) {
			return nil
		}
		extent.Offset = page.Next

		quickest, slowest := o.pace(r, task)
		pause = min(max(pause*3/2, quickest), slowest)
		if news {
			pause = quickest
		}
		wait := pause
		if news && page.Next < page.Size {
			wait = 0
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-finish:
			if !finishing {
				p.aheadOf(extent.withDefaults().Stream).drop()
			}
			finishing = true
		case <-changed:
		case <-time.After(wait):
		}
	}
}

// pace bounds the pause between two looks at an output. A change of the job cuts it short.
func (o *Reader) pace(r *records.Record, task int) (quickest, slowest time.Duration) {
	if r.Host == "" {
		return 10 * time.Millisecond, 150 * time.Millisecond
	}
	// Each look starts processes on a login node, so all followers share 50 looks a second.
	share := time.Duration(o.remoteFollowers.Load()) * 20 * time.Millisecond
	if unit, err := r.UnitOf(task); err == nil && unit.State != lifecycle.Submitting && unit.State.Waiting() {
		return max(5*time.Second, share), max(5*time.Second, share)
	}
	return max(100*time.Millisecond, share), max(400*time.Millisecond, share)
}

// readFollowed takes a host that is out of reach for one with no news.
func (p *Pass) readFollowed(ctx context.Context, r *records.Record, task int, extent Extent) (Output, error) {
	nothing := Output{Offset: extent.Offset, Next: extent.Offset, Size: extent.Offset}
	if r.Host != "" && p.reader.monitors.Paused(r.Manager) {
		return nothing, nil
	}
	page, err := p.readPage(ctx, r, task, extent)
	if r.Host != "" && (fault.Is(err, fault.Unreachable) || fault.Is(err, fault.Auth)) {
		return nothing, nil
	}
	return page, err
}
