package rpc

import (
	"cmp"
	"context"

	"slipway/resourcemgr"
)

type outputParams struct {
	taskParams
	resourcemgr.Extent
	Follow bool `json:"follow,omitempty" jsonschema:"Then send job/outputted for each new page, until one is done or job/unfollow comes."`
	followName
}

// Outputted is the params of job/outputted.
type Outputted struct {
	ID       string             `json:"id"`
	Task     *int               `json:"task,omitempty"`
	Stream   resourcemgr.Stream `json:"stream"`
	FollowID string             `json:"followId,omitempty" jsonschema:"As the request gave it."`
	resourcemgr.Output
	Error string `json:"error,omitempty" jsonschema:"Why the output cannot be followed further. The page is then empty and done."`
}

func jobOutput(r *request, p *outputParams) (resourcemgr.Output, error) {
	p.Stream = cmp.Or(p.Stream, resourcemgr.Stdout)
	if !p.Follow {
		r.registered()
		return r.rm.Output.Read(r.ctx, p.ID, p.task(), p.Extent)
	}
	follow := r.subscriptions.begin(taskKey(p.taskParams) + " " + string(p.Stream) + p.keyEnd())
	r.registered()
	first, err := r.rm.Output.Read(r.ctx, p.ID, p.task(), p.Extent)
	if err != nil || first.Done {
		follow.end()
		return first, err
	}
	p.Offset = first.Next
	r.AfterReply(func(ctx context.Context) {
		follow.run(ctx, nil, func(ctx context.Context) error { return r.sendFurtherPages(ctx, p, first) })
	})
	return first, nil
}

// sendFurtherPages sends the pages after first. The request has had its reply, so a failure goes out as a last page.
func (r *request) sendFurtherPages(ctx context.Context, p *outputParams, first resourcemgr.Output) error {
	latest := Outputted{ID: p.ID, Task: p.Task, Stream: p.Stream, FollowID: p.FollowID, Output: first}
	err := r.rm.Output.Follow(ctx, p.ID, p.task(), p.Extent, r.peer.InputEnded(), func(page resourcemgr.Output) error {
		latest.Output = page
		return r.peer.Stream(ctx, jobOutputted, latest)
	})
	if err == nil || ctx.Err() != nil {
		return err
	}
	latest.Output = resourcemgr.Output{Offset: latest.Next, Next: latest.Next, Size: latest.Size, Done: true}
	latest.Error = err.Error()
	return r.peer.Stream(ctx, jobOutputted, latest)
}
