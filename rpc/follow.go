package rpc

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

type followParams struct {
	taskParams
	Raw     bool                 `json:"raw,omitempty" jsonschema:"Add data, the bytes as they are."`
	Offsets map[string]int64     `json:"offsets,omitempty" jsonschema:"Where to start, by stream. A negative one counts from the end."`
	Limit   int                  `json:"limit,omitempty" jsonschema:"The most bytes in a page, as in job/output."`
	Streams []resourcemgr.Stream `json:"streams,omitempty" jsonschema:"Only these. What they already hold comes first, in this order, and the reply comes once they are done."`
	Written bool                 `json:"written,omitempty" jsonschema:"Send only what has been written so far, and reply with the job as it is."`
	followName
}

func followJob(r *request, p *followParams) (resourcemgr.Job, error) {
	following, release := r.untilUnfollowed(p.followName)
	defer release()
	r.registered()
	job, err := r.follow(following, p)
	if err != nil && following.Err() != nil && r.ctx.Err() == nil {
		return r.rm.Jobs.Get(r.ctx, p.ID, p.task())
	}
	return job, err
}

func (r *request) follow(ctx context.Context, p *followParams) (resourcemgr.Job, error) {
	if len(p.Streams) == 0 && !p.Written {
		return r.followToEnd(ctx, p)
	}
	if err := r.follower(p, nil).sendChosen(ctx); err != nil {
		return resourcemgr.Job{}, err
	}
	return r.rm.Jobs.Get(ctx, p.ID, p.task())
}

// followToEnd sends all of a job's output while it waits for the job's end.
func (r *request) followToEnd(ctx context.Context, p *followParams) (resourcemgr.Job, error) {
	both, ctx := errgroup.WithContext(ctx)
	expecting, expectNoMore := context.WithCancel(ctx)
	defer expectNoMore()
	var job resourcemgr.Job
	both.Go(func() (err error) {
		job, err = r.await(ctx, p.ID, p.task(), lifecycle.Completed)
		if err == nil && !job.State.Final() {
			// No process is submitting the job, so no more output will come.
			expectNoMore()
		}
		return err
	})
	both.Go(func() error { return r.follower(p, expecting.Done()).sendAll(ctx, expecting) })
	err := both.Wait()
	return job, err
}

// jobSource tells a follower of a job and its tasks.
type jobSource interface {
	Get(ctx context.Context, id string, task int) (resourcemgr.Job, error)
	Wait(ctx context.Context, id string, task int, until lifecycle.State) (resourcemgr.Job, error)
	Tasks(ctx context.Context, id string, state lifecycle.State, page resourcemgr.Page) (resourcemgr.TaskListing, error)
}

// outputSource gives a follower what a job has written.
type outputSource interface {
	Read(ctx context.Context, id string, task int, extent resourcemgr.Extent) (resourcemgr.Output, error)
	Follow(ctx context.Context, id string, task int, extent resourcemgr.Extent, finish <-chan struct{},
		emit func(resourcemgr.Output) error) error
}

// follower sends one job's output as job/outputted: the build's first, and an array's task after task.
type follower struct {
	*followParams
	jobs   jobSource
	output outputSource
	send   func(context.Context, Outputted) error
	// Once finish closes, each stream ends with what has been written by then.
	finish <-chan struct{}
	sent   map[resourcemgr.Stream]*sentFiles
}

func (r *request) follower(p *followParams, finish <-chan struct{}) *follower {
	send := func(ctx context.Context, page Outputted) error {
		page.FollowID = p.FollowID
		if r.sendPage != nil {
			return r.sendPage(ctx, page)
		}
		return r.peer.Stream(ctx, jobOutputted, page)
	}
	pass := r.rm.Output.NewPass()
	pass.OnlyData = p.Raw && r.sendPage != nil
	return &follower{
		followParams: p,
		jobs:         r.rm.Jobs,
		output:       pass,
		send:         send,
		finish:       finish,
		sent:         map[resourcemgr.Stream]*sentFiles{},
	}
}

var (
	buildStream    = []resourcemgr.Stream{resourcemgr.BuildOutput}
	programStreams = []resourcemgr.Stream{resourcemgr.Stdout, resourcemgr.Stderr}
)

// sendAll sends the build's output, and then the program's. It stops waiting for the submission when expecting ends.
func (f *follower) sendAll(ctx, expecting context.Context) error {
	if err := f.sendTask(ctx, f.Task, buildStream); err != nil {
		return err
	}
	job, err := f.jobs.Wait(expecting, f.ID, f.task(), lifecycle.Queued)
	switch {
	case job.State == lifecycle.Submitting, err != nil && expecting.Err() != nil:
		return ctx.Err()
	case err != nil:
		return err
	}
	return f.sendTasks(ctx, job, programStreams)
}

// sendChosen sends the streams that the request names, or else all of them.
func (f *follower) sendChosen(ctx context.Context) error {
	if len(f.Streams) == 0 {
		f.Streams = slices.Concat(buildStream, programStreams)
	}
	var perTask []resourcemgr.Stream
	for _, stream := range f.Streams {
		if stream != resourcemgr.BuildOutput && !slices.Contains(perTask, stream) {
			perTask = append(perTask, stream)
		}
	}
	if slices.Contains(f.Streams, resourcemgr.BuildOutput) {
		if err := f.sendTask(ctx, f.Task, buildStream); err != nil {
			return err
		}
	}
	job, err := f.jobs.Get(ctx, f.ID, f.task())
	if err != nil {
		return err
	}
	return f.sendTasks(ctx, job, perTask)
}

// sendTasks sends the streams of the job, or of each task if the request is about a whole array.
func (f *follower) sendTasks(ctx context.Context, job resourcemgr.Job, streams []resourcemgr.Stream) error {
	if job.Tasks == nil || f.Task != nil || len(streams) == 0 {
		return f.sendTask(ctx, f.Task, streams)
	}
	var page resourcemgr.Page
	for {
		listing, err := f.jobs.Tasks(ctx, f.ID, "", page)
		if err != nil {
			return err
		}
		for _, task := range listing.Tasks {
			if err := f.sendTask(ctx, &task.Task, streams); err != nil {
				return err
			}
		}
		if listing.Next == "" {
			return nil
		}
		page.Cursor = listing.Next
	}
}

// sendTask follows the streams of one task at the same time. task is nil for a job that is not an array.
func (f *follower) sendTask(ctx context.Context, task *int, streams []resourcemgr.Stream) error {
	var unfinished []*streamCursor
	for _, stream := range streams {
		cursor := f.cursor(task, stream)
		if len(f.Streams) > 0 {
			if err := cursor.sendWritten(ctx); err != nil {
				return err
			}
		}
		if !cursor.done && !f.Written {
			unfinished = append(unfinished, cursor)
		}
	}
	all, ctx := errgroup.WithContext(ctx)
	for _, cursor := range unfinished {
		all.Go(func() error { return cursor.follow(ctx, f.finish) })
	}
	return all.Wait()
}

// sentFiles is what has gone out as one stream, since the tasks of an array may share a file.
type sentFiles struct {
	// ends is how much of each file, by its path.
	ends map[string]int64
	// shared is the file that the last task has had in common with an earlier one, or "".
	shared string
}

// streamCursor is how far one stream of one task has been sent.
type streamCursor struct {
	output outputSource
	send   func(context.Context, Outputted) error
	unit   taskParams
	extent resourcemgr.Extent
	// start is the offset that was asked for.
	start       int64
	sent        *sentFiles
	begun, done bool
}

func (f *follower) cursor(task *int, stream resourcemgr.Stream) *streamCursor {
	if f.sent[stream] == nil {
		f.sent[stream] = &sentFiles{ends: map[string]int64{}}
	}
	c := &streamCursor{
		output: f.output,
		send:   f.send,
		unit:   taskParams{f.jobParams, task},
		extent: resourcemgr.Extent{Stream: stream, Offset: f.Offsets[string(stream)], Limit: f.Limit, Raw: f.Raw},
		start:  f.Offsets[string(stream)],
		sent:   f.sent[stream],
	}
	if c.sent.shared != "" {
		// Most likely this task has that file too. To learn so from its start would cost a page for each task.
		c.extent.Offset = c.sent.ends[c.sent.shared]
	}
	return c
}

// sendWritten sends what the stream holds now. Unlike follow, it fails if the host stays out of reach.
func (c *streamCursor) sendWritten(ctx context.Context) error {
	end := int64(-1)
	for {
		page, err := c.output.Read(ctx, c.unit.ID, c.unit.task(), c.extent)
		if err != nil {
			return err
		}
		if end < 0 {
			end = page.Size
		}
		err = c.sendPage(ctx, page)
		if errors.Is(err, errCursorMoved) {
			continue
		}
		if err != nil || page.Next >= end || page.Next == page.Offset {
			return err
		}
	}
}

func (c *streamCursor) follow(ctx context.Context, finish <-chan struct{}) error {
	emit := func(page resourcemgr.Output) error { return c.sendPage(ctx, page) }
	for {
		err := c.output.Follow(ctx, c.unit.ID, c.unit.task(), c.extent, finish, emit)
		if !errors.Is(err, errCursorMoved) {
			return err
		}
	}
}

var errCursorMoved = errors.New("the task's output starts elsewhere in its file")

// sendPage sends a page and moves the cursor past it. If the task's output does not start with its first page, it only
// moves the cursor there, and returns errCursorMoved.
func (c *streamCursor) sendPage(ctx context.Context, page resourcemgr.Output) error {
	if !c.begun && c.findStart(page) {
		return errCursorMoved
	}
	empty := page.Next == page.Offset
	c.extent.Offset, c.done = page.Next, page.Done
	if !empty || page.Done {
		c.begun = true
		c.sent.ends[page.Path] = page.Next
	}
	if empty {
		return nil
	}
	return c.send(ctx, Outputted{ID: c.unit.ID, Task: c.unit.Task, Stream: c.extent.Stream, Output: page})
}

// findStart moves the cursor past what earlier tasks have sent of a page's file, or else to the offset that was asked for.
func (c *streamCursor) findStart(page resourcemgr.Output) (moved bool) {
	earlier := c.sent.ends[page.Path]
	guessed := c.sent.shared != ""
	switch {
	case page.Offset < earlier && earlier <= page.Size:
		c.extent.Offset, c.sent.shared = earlier, page.Path
		return true
	case guessed && (page.Path != c.sent.shared || earlier > page.Size):
		c.extent.Offset, c.sent.shared = c.start, ""
		return true
	}
	return false
}
