package output

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// Pass reads one job's output page after page, and an array's task after task. On another host it reads ahead.
// Several streams may be read at the same time, but each by one goroutine.
type Pass struct {
	// OnlyData leaves out the pages' Text, for a caller that has asked for their Data.
	OnlyData bool

	reader   *Reader
	caughtUp atomic.Bool
	mu       sync.Mutex
	streams  map[records.Stream]*ahead
}

// NewPass returns a Pass that has read nothing.
func (o *Reader) NewPass() *Pass { return &Pass{reader: o, streams: map[records.Stream]*ahead{}} }

func (p *Pass) aheadOf(stream records.Stream) *ahead {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.streams[stream] == nil {
		p.streams[stream] = newAhead()
	}
	return p.streams[stream]
}

// Read reads one page of what a job, or one task of it, has written.
func (p *Pass) Read(ctx context.Context, id string, task int, extent Extent) (Output, error) {
	if extent.Limit < 0 {
		return Output{}, fault.At("limit", "cannot be negative")
	}
	r, err := p.record(ctx, id)
	if err != nil {
		return Output{}, err
	}
	return p.readWithin(ctx, r, task, extent, monitor.BriefWait)
}

// record brings the job up to date only for the first page, since that may read the journals of all lost tasks.
func (p *Pass) record(ctx context.Context, id string) (*records.Record, error) {
	if p.caughtUp.Load() {
		return p.reader.records.Read(id)
	}
	r, err := p.reader.queries.Current(ctx, id)
	p.caughtUp.Store(err == nil)
	return r, err
}

// readWithin is readPage, and gives a link that is down some time to come back.
func (p *Pass) readWithin(
	ctx context.Context, r *records.Record, task int, extent Extent, wait time.Duration,
) (Output, error) {
	deadline := time.Now().Add(wait)
	for {
		page, err := p.readPage(ctx, r, task, extent)
		if r.Host == "" || !fault.Is(err, fault.Unreachable) || time.Now().After(deadline) {
			return page, err
		}
		select {
		case <-ctx.Done():
			return page, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (p *Pass) readPage(ctx context.Context, r *records.Record, task int, extent Extent) (Output, error) {
	unit, err := r.UnitOf(task)
	if err != nil {
		return Output{}, err
	}
	extent = extent.withDefaults()
	// The job may write more and end after the read, so this is decided before it.
	over := unit.State.Final() && !p.reader.terminals.IsOpen(r)
	switch {
	case extent.Stream == records.BuildOutput:
		// There is one build for all tasks.
		task = records.NoTask
		over = r.Prepared || r.State != lifecycle.Submitting
	case task == records.NoTask && r.IsArray():
		return Output{}, fault.At("task",
			"job %s is an array, and each task has its own output; name one, such as %d", r.ID, r.Indices()[0])
	case r.Adopted() && !unit.Redirected:
		return Output{}, fault.New(fault.Unsupported,
			"job %s was submitted elsewhere, and its scheduler does not say where its output goes", r.ID)
	}

	file := source{task, extent.Stream, pathOf(r, task, unit, extent.Stream)}
	found, err := p.readPart(ctx, r, file, extent, over)
	if err != nil {
		return Output{}, err
	}
	page := newPage(r.OutputPath(task, unit, extent.Stream), found, extent)
	if !p.OnlyData {
		page.Text = textOf(page.Data)
	}
	if !extent.Raw {
		page.Data = nil
	}
	return page, nil
}

// pathOf returns the file to read for a stream, or "" if there is none. Streams that share a file are read once, as
// standard output.
func pathOf(r *records.Record, task int, unit *lifecycle.Unit, stream records.Stream) string {
	if stream == records.Stderr && unit.Redirected && unit.Stderr == unit.Stdout {
		return ""
	}
	return r.OutputPath(task, unit, stream)
}

// readPart needs no manager for a file of this machine.
func (p *Pass) readPart(ctx context.Context, r *records.Record, file source, extent Extent, over bool) (part, error) {
	switch {
	case file.path == "":
		return part{offset: max(extent.Offset, 0), over: over}, nil
	case r.Host == "":
		return readPart(ctx, host.Disk{}, file.path, extent.Offset, extent.Limit, over)
	}
	m, err := p.reader.monitors.ConnectFor(ctx, r, managers.InPassing)
	if err != nil {
		return part{}, err
	}
	return p.aheadOf(file.stream).read(ctx, m.Host, r, file, extent, over)
}
