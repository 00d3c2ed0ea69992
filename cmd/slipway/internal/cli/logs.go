package cli

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"slipway/resourcemgr"
	"slipway/rpc"
)

// copying is a job's stream, and where it goes.
type copying struct {
	stream resourcemgr.Stream
	out    *os.File
}

var bothStreams = []copying{{resourcemgr.Stdout, os.Stdout}, {resourcemgr.Stderr, os.Stderr}}

func (a *app) logs() *cobra.Command {
	command := &cobra.Command{Use: "logs [flags] ID", Short: "Print a job's output", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeJobs()}
	follow := command.Flags().BoolP("follow", "f", false, "go on until the job ends")
	stream := command.Flags().String("stream", "", "only this one, on standard output: stdout, stderr, build or scheduler")
	task := taskFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		job, err := call[resourcemgr.Job](a, "job/get", params{"id": args[0], "task": task()})
		if err != nil {
			return err
		}
		streams := bothStreams
		if *stream != "" {
			streams = []copying{{resourcemgr.Stream(*stream), os.Stdout}}
		}
		return a.whileWelcome(a.ctx, func(ctx context.Context) error { return a.copyOutput(ctx, job, task(), streams, *follow) })
	}
	return command
}

// copyOutput copies a job's streams, byte for byte. An array's tasks come one after another.
func (a *app) copyOutput(ctx context.Context, job resourcemgr.Job, task *int, streams []copying, follow bool) error {
	copied := newCopiedFiles()
	if task != nil || job.Tasks == nil || streams[0].stream == resourcemgr.BuildOutput {
		return a.copyUnit(ctx, job.ID, task, streams, follow, copied)
	}
	tasks, err := a.allTasks(ctx, job.ID)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		if err := a.copyUnit(ctx, job.ID, &task.Task, streams, follow, copied); err != nil {
			return err
		}
	}
	return nil
}

// copiedFiles keeps a file that tasks share from being copied once for each.
type copiedFiles struct {
	mu   sync.Mutex
	ends map[string]copiedFile
}

func newCopiedFiles() *copiedFiles { return &copiedFiles{ends: map[string]copiedFile{}} }

type copiedFile struct {
	task *int
	end  int64
}

// rest returns the part of a page that no earlier task has shown.
func (c *copiedFiles) rest(task *int, page resourcemgr.Output) resourcemgr.Output {
	c.mu.Lock()
	defer c.mu.Unlock()
	last, known := c.ends[page.Path]
	if known && last.task != task && len(page.Data) > 0 {
		shown := min(max(last.end-page.Offset, 0), page.Next-page.Offset)
		page.Offset, page.Data = page.Offset+shown, page.Data[shown:]
	}
	if page.Next > page.Offset {
		c.ends[page.Path] = copiedFile{task, page.Next}
	}
	return page
}

func (a *app) copyUnit(ctx context.Context, id string, task *int, streams []copying, follow bool, copied *copiedFiles) error {
	copies, ctx := errgroup.WithContext(ctx)
	// The service sends a stream's pages only after the reply that has its first.
	var mu sync.Mutex
	pages := map[resourcemgr.Stream]chan rpc.Outputted{}
	err := listen(a, "job/outputted", func(page rpc.Outputted) {
		mu.Lock()
		channel := pages[page.Stream]
		mu.Unlock()
		select {
		case channel <- page:
		case <-ctx.Done():
		}
	})
	for _, wanted := range streams {
		if err != nil {
			break
		}
		stream, out := wanted.stream, wanted.out
		request := params{"id": id, "task": task, "stream": stream, "raw": !a.json, "limit": 256 << 10}
		write := func(page resourcemgr.Output) error {
			return a.writePage(out, rpc.Outputted{ID: id, Task: task, Stream: stream, Output: copied.rest(task, page)})
		}
		if err = a.copyWritten(ctx, request, write); err != nil || !follow {
			continue
		}
		channel := make(chan rpc.Outputted)
		mu.Lock()
		pages[stream] = channel
		mu.Unlock()
		copies.Go(func() error { return a.copyFollowed(ctx, request, channel, write) })
	}
	if err != nil {
		copies.Go(func() error { return err })
	}
	return copies.Wait()
}

// copyWritten copies what a stream holds now, and leaves the request's offset after it.
func (a *app) copyWritten(ctx context.Context, request params, write func(resourcemgr.Output) error) error {
	for end := int64(-1); ; {
		page, err := callWithin[resourcemgr.Output](ctx, a, "job/output", request)
		if err == nil {
			err = write(page)
		}
		if request["offset"] = page.Next; end < 0 {
			end = page.Size
		}
		if err != nil || page.Next >= end || page.Next == page.Offset {
			return err
		}
	}
}

func (a *app) copyFollowed(ctx context.Context, request params, pages <-chan rpc.Outputted, write func(resourcemgr.Output) error) error {
	request["follow"] = true
	page, err := callWithin[resourcemgr.Output](ctx, a, "job/output", request)
	for err == nil {
		if err = write(page); err != nil || page.Done {
			break
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case next := <-pages:
			if page = next.Output; next.Error != "" {
				err = errors.New(next.Error)
			}
		}
	}
	return err
}

// writePage writes a page's bytes, or with --json the page on one line.
func (a *app) writePage(out *os.File, page rpc.Outputted) error {
	if page.Next == page.Offset {
		return nil
	}
	if !a.json {
		_, err := out.Write(page.Data)
		return err
	}
	return printJSONLine(page)
}
