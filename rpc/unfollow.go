package rpc

import (
	"context"
	"fmt"
	"strings"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
)

// followName is the client's own name for a follow.
type followName struct {
	FollowID string `json:"followId,omitempty" jsonschema:"The client's name for this follow, such as that of its view. Each job/outputted has it, and job/unfollow ends it alone."`
}

// The key of a job/output that follows has its job, task, stream and name, in that order.
func followKey(id string) string { return "follow " + id }

func taskKey(unit taskParams) string { return fmt.Sprint(followKey(unit.ID), " ", unit.task()) }

// keyEnd ends the key of each follow that has this name.
func (n followName) keyEnd() string { return fmt.Sprintf(" %q", n.FollowID) }

// untilUnfollowed returns a context that ends with the request's, or when job/unfollow names the follow.
func (r *request) untilUnfollowed(name followName) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	follow := r.subscriptions.begin(fmt.Sprintf("request %p%s", r, name.keyEnd()))
	context.AfterFunc(follow.ctx, cancel)
	return ctx, follow.end
}

type unfollowParams struct {
	FollowID string             `json:"followId,omitempty" jsonschema:"Ends all that is followed under this name. The other params are then ignored."`
	ID       string             `json:"id,omitempty" jsonschema:"Ends what job/output follows of this job with no followId."`
	Task     *int               `json:"task,omitempty" jsonschema:"By default all."`
	Stream   resourcemgr.Stream `json:"stream,omitempty" jsonschema:"By default all."`
}

func unfollowJob(r *request, p *unfollowParams) (nothing, error) {
	var start string
	end := followName{p.FollowID}.keyEnd()
	if p.FollowID == "" {
		if p.ID == "" {
			return nothing{}, fault.At("id", "is required, unless followId is given")
		}
		start, end = followKey(p.ID)+" ", string(p.Stream)+end
		if p.Task != nil {
			start = taskKey(taskParams{jobParams{p.ID}, p.Task}) + " "
		}
	}
	r.subscriptions.endWhere(func(key string) bool { return strings.HasPrefix(key, start) && strings.HasSuffix(key, end) })
	return nothing{}, nil
}
