package render

import (
	"maps"
	"slices"

	"slipway/definitions"
	"slipway/definitions/shell"
)

// addKeeper makes the keeper the program of an allocation.
func (p *Plan) addKeeper(scope *definitions.Scope) error {
	spec := &p.Spec
	note := p.site.Inbox + shell.Word("/"+spec.Folder)
	keeper, err := scope.Keeper(p.Variables, note, p.launch.Allocation.IdleTime())
	spec.Program = keeper
	// These serve to stage a user's program, and each job within does that for its own.
	spec.Before, spec.RunIn = nil, ""
	return err
}

func (p *Plan) isWithin() bool { return p.site.Place.Within.Folder != "" }

// takeShareFromScript has the directives of a user's script say what the job needs of its allocation, since no
// scheduler reads them there. The launch's own resources win.
func (p *Plan) takeShareFromScript(v *definitions.Variables) {
	written := p.implied.Resources
	hasCounts := written.Ranks != nil || written.Nodes != nil || written.RanksPerNode != nil
	if v.Within.Whole && hasCounts {
		v.Within.Whole = false
		v.Resources.Ranks, v.Resources.Nodes, v.Resources.RanksPerNode = written.Ranks, written.Nodes, written.RanksPerNode
		v.Resources.Threads = written.Threads
	}
	written.Ranks, written.Nodes, written.RanksPerNode = nil, nil, nil
	v.Resources = v.Resources.Or(written)
}

// warnOfQueueAttributes tells of the launch's attributes that only the scheduler's queue would have read.
func (p *Plan) warnOfQueueAttributes() {
	for _, name := range slices.Sorted(maps.Keys(p.launch.Attributes)) {
		if p.scheduler.Attributes.Has(name) && !p.scheduler.Honours("attributes."+name) {
			p.warn("attributes.%s: this has no effect within an allocation", name)
		}
	}
}
