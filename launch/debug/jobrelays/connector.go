// Package jobrelays reaches the relays of a job: those that it starts its ranks under,
// through a hub or through files in its folder, and new ones beside processes that run already.
package jobrelays

import (
	"context"
	"slices"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/debug/relay"
	"slipway/launch/debug/relayplan"
	"slipway/launch/description"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/render"
	"slipway/launch/internal/tool"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
)

// Hosts reaches the hosts of jobs and managers.
type Hosts interface {
	Of(ctx context.Context, id string) (*resourcemgr.JobHost, error)
	Revisit(ctx context.Context, id string) (*resourcemgr.JobHost, error)
	Visit(ctx context.Context, manager, origin string) (host *resourcemgr.JobHost, leave func(), err error)
	Return(ctx context.Context, visit *resourcemgr.JobHost) (*resourcemgr.JobHost, error)
}

// Nodes gives the commands that run a script on each of a job's nodes.
type Nodes interface {
	WaysIn(ctx context.Context, id string, task int, scripts map[string]shell.Word) (map[string]resourcemgr.WayIn, error)
}

// Connector reaches relays. It has no state of its own.
type Connector struct {
	Renderer render.Renderer
	Hosts    Hosts
	Nodes    Nodes
}

// Settings is how a launch's relays are set up.
type Settings struct {
	Debugger *tool.Tool
	// Parts is the relay section of the debugger's definition.
	Parts definitions.RelayParts
	Plan  relay.Plan
}

// Settings renders the relay settings of a launch that has a debugger.
func (c *Connector) Settings(d *description.Description, site *resourcemgr.Site) (Settings, error) {
	debugger, parts, err := c.relayParts(d, site)
	if err != nil {
		return Settings{}, err
	}
	if debugger.HasAdapter() {
		return Settings{}, fault.At("debug.tool",
			"%s cannot attach to a process that was started without it; launch the program under it", debugger.Name)
	}
	plan, err := relayplan.New(d, debugger, site, parts)
	return Settings{Debugger: debugger, Parts: parts, Plan: plan}, err
}

// relayParts renders the relay section of a launch's debugger.
func (c *Connector) relayParts(
	d *description.Description, site *resourcemgr.Site,
) (*tool.Tool, definitions.RelayParts, error) {
	debugger, err := c.Renderer.Tool(d)
	if err != nil {
		return nil, definitions.RelayParts{}, err
	}
	scope, err := debugger.Bind(c.Renderer.ToolVariables(d, site, ""))
	if err != nil {
		return nil, definitions.RelayParts{}, err
	}
	parts, err := scope.Relay()
	return debugger, parts, err
}

// Traced returns the ranks that a job starts under a debugger, or nil if it has no debugger.
func (c *Connector) Traced(job *jobinfo.Job) (rankset.Set, error) {
	if job.Debug == "" {
		return nil, nil
	}
	debugger, err := c.Renderer.Tool(job.Description)
	if err != nil {
		return nil, err
	}
	if debugger.Ranks != nil {
		return debugger.Ranks, nil
	}
	return rankset.Below(max(job.Ranks, 1)), nil
}

// Held returns the ranks that are still under a debugger of the job's own, and so can have no other.
func (c *Connector) Held(ctx context.Context, job *jobinfo.Job) (rankset.Set, error) {
	traced, err := c.Traced(job)
	if err != nil || traced == nil {
		return nil, err
	}
	if job.State.Waiting() {
		// Any records are from before a requeue.
		return traced, nil
	}
	records, err := c.ReadRecords(ctx, job, relay.OnFree, relay.OnExit)
	if err != nil {
		return nil, err
	}
	hasLeft := func(rank int) bool { return records.Has(relay.OnFree, rank) || records.Has(relay.OnExit, rank) }
	return rankset.Of(slices.DeleteFunc(traced.Numbers(), hasLeft)...), nil
}

// Recording returns the ranks of Held whose relays record stacks on request. An adapter's relay does not, and need
// not, since gdb can attach beside it.
func (c *Connector) Recording(ctx context.Context, job *jobinfo.Job) (rankset.Set, error) {
	debugger, _ := c.Renderer.Tool(job.Description)
	if debugger.Debugs() && debugger.HasAdapter() {
		return nil, nil
	}
	return c.Held(ctx, job)
}
