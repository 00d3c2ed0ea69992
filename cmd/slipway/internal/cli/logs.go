package cli

import (
	"context"
	"io"
	"maps"
	"os"

	"github.com/spf13/cobra"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/rpc"
)

func (a *app) logs() *cobra.Command {
	command := &cobra.Command{
		Use:               "logs [flags] ID",
		Short:             "Print a job's output",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeJobs(),
	}
	follow := command.Flags().BoolP("follow", "f", false, "go on until the job ends")
	stream := command.Flags().String("stream", "", "only this one, on standard output: stdout, stderr, build or scheduler")
	task := taskFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		job, err := call[resourcemgr.Job](a, "job/get", params{"id": args[0], "task": task()})
		if err != nil {
			return err
		}
		targets := programOutput()
		if *stream != "" {
			chosen, err := document.Choose(*stream, resourcemgr.Stdout.Choices())
			if err != nil {
				return fault.At("stream", "%v", err)
			}
			targets = []outputTarget{{resourcemgr.Stream(chosen), os.Stdout}}
		}
		return a.untilLoginRefused(a.ctx, func(ctx context.Context) error {
			return a.copyOutput(ctx, params{"id": job.ID, "task": task(), "written": !*follow}, targets)
		})
	}
	return command
}

// outputTarget is a job's stream, and where it goes.
type outputTarget struct {
	stream resourcemgr.Stream
	out    io.Writer
}

func programOutput() []outputTarget {
	return []outputTarget{{resourcemgr.Stdout, os.Stdout}, {resourcemgr.Stderr, os.Stderr}}
}

// pageSize is larger than the service's default, since over SSH each page costs a round trip.
const pageSize = 256 << 10

// copyOutput calls job/follow, and copies the streams byte for byte. With --json it prints each page on one line.
func (a *app) copyOutput(ctx context.Context, request params, targets []outputTarget) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var streams []resourcemgr.Stream
	writers := map[resourcemgr.Stream]io.Writer{}
	for _, target := range targets {
		streams = append(streams, target.stream)
		writers[target.stream] = target.out
	}
	c, err := a.connect()
	if err != nil {
		return err
	}
	// A write may block for ever, as under a pager, so neither the service nor Ctrl-C waits for one.
	pages, replied, written := c.expectPages(), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(written)
		for {
			select {
			case <-replied:
				return
			case page := <-pages:
				// Pages of a follow that was cancelled may still be on their way.
				if ctx.Err() != nil || writers[page.Stream] == nil {
					continue
				}
				if err := a.writePage(writers[page.Stream], page); err != nil {
					stop(err)
				}
			}
		}
	}()
	maps.Copy(request, params{"streams": streams, "raw": !a.json, "limit": pageSize})
	err = c.callOrCancel(ctx, "job/follow", request)
	close(replied)
	select {
	case <-written:
	case <-ctx.Done():
	}
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

func (a *app) writePage(out io.Writer, page rpc.Outputted) error {
	if a.json {
		return printJSONLine(page)
	}
	_, err := out.Write(page.Data)
	return err
}
