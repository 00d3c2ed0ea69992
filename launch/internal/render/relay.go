package render

import (
	"cmp"
	"encoding/json"
	"slices"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/debug/relay"
	"slipway/launch/debug/relayplan"
	"slipway/launch/rankset"
	"slipway/resourcemgr/jobscript"
)

// addRelay puts a debug relay before the program in each rank, and returns the file that tells it what to do.
func (p *Plan) addRelay() (planFile string, err error) {
	plan, err := p.relayPlan()
	if err != nil {
		return "", err
	}
	spec := &p.Spec
	spec.Rounds = plan.Mode != relay.Unattended
	// Labels would spoil a file that the user has named.
	if plan.Mode == relay.Session && !p.launch.Interactive && spec.Stdout == "" && spec.Stderr == "" {
		spec.Label = true
	}
	if plan.Mode == relay.Session && !p.launch.Interactive && spec.Stdin == "" {
		plan.Input, plan.Labelled = true, spec.Label
	}
	if !p.tool.RunsInWrapper() {
		plan.WrapperWords, plan.Unbuffered = len(spec.UserWrapper), spec.Label && len(spec.UserWrapper) > 0
	} else {
		plan.Inside = len(spec.UserWrapper) > 0
	}
	// A preview has a stand-in, since the relay is named by its content when it is installed.
	program := cmp.Or(shell.Word(p.found.Relays.Ranks), p.site.Directory+"/"+jobscript.Relays+"/RELAY")
	start := []shell.Word{program, "relay", "rank", p.Variables.Directory}
	if plan.Adapter != nil {
		// What the definition puts before the program starts the adapter, which then looks for the relay.
		spec.Wrapper, spec.ToolFindsProgram = slices.Concat(start, spec.Wrapper), true
	} else {
		spec.Wrapper = slices.Concat(spec.Wrapper, start)
	}
	text, err := json.Marshal(plan)
	return string(text), err
}

func (p *Plan) relayPlan() (relay.Plan, error) {
	parts, err := p.toolScope.Relay()
	if err != nil {
		return relay.Plan{}, err
	}
	var plan relay.Plan
	if p.tool.HasAdapter() {
		plan, err = relayplan.ForAdapter(p.tool, p.toolScope, parts)
	} else {
		plan, err = relayplan.New(p.launch, p.tool, &p.site, parts)
	}
	if err != nil {
		return relay.Plan{}, err
	}
	plan.Launched = p.launcher != nil
	count := 1
	if plan.Launched {
		count = p.Ranks()
	}
	if err := p.checkDebuggable(count); err != nil {
		return relay.Plan{}, err
	}
	if plan.Ranks == nil {
		plan.Ranks = rankset.Below(count)
	}
	if plan.Adapter != nil {
		plan.Adapter.Ranks = count
	}
	plan.Forward = p.Spec.Forward && !plan.Launched
	switch {
	case plan.Mode != relay.Unattended:
	case p.walltime() == 0:
		p.warn("debug: without resources.walltime, stacks are recorded only on a crash")
	default:
		plan.Deadline = relayplan.Deadline(p.walltime(), parts.Lead)
	}
	return plan, nil
}

func (p *Plan) checkDebuggable(ranks int) error {
	if err := p.tool.CheckRanks(ranks); err != nil {
		return err
	}
	if p.launch.IsScript() {
		return fault.At("debug", "a script starts its own program, so Slipway cannot put %s there; "+
			"give program instead, or attach to the job once it runs", p.tool.Name)
	}
	if p.launch.Array != "" && p.tool.Mode != relay.Unattended {
		return fault.At("array", "can be debugged only in the mode unattended; or attach to one of its tasks")
	}
	return nil
}
