package launch

import (
	"cmp"
	"encoding/json"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

const defaultDebugger = "gdb"

// debugKeys is the keys of debug that belong to no tool.
type debugKeys struct {
	Mode  relay.Mode  `json:"mode,omitempty"`
	Ranks rankset.Set `json:"ranks,omitempty"`
}

// takeDebugKeys moves those keys out of the tool's attributes.
func (t *tool) takeDebugKeys() fault.Problems {
	given := map[string]any{}
	for key, value := range t.attributes {
		if _, err := document.Choose(key, []string{"mode", "ranks"}); err == nil {
			given[key] = value
			delete(t.attributes, key)
		}
	}
	problems := document.Decode(given, &t.debugKeys)
	t.Mode = cmp.Or(t.Mode, relay.Session)
	return problems.Under("debug")
}

// checkRanks refuses to debug ranks that a job of so many lacks.
func (t *tool) checkRanks(count int) error {
	if absent := t.Ranks.Without(rankset.Below(count)); len(absent) > 0 {
		return fault.At("debug.ranks", "the job has no %s, only %s", absent.Ranks(), rankset.Below(count).Ranks())
	}
	return nil
}

func (t *tool) debugs() bool { return t != nil && t.Kind == definitions.Debugger }

// relayPlan returns what a debugger's relays are told, whether they start their ranks or attach to them.
func (d *Description) relayPlan(t *tool, site *resourcemgr.Site, scope *definitions.Scope) (relay.Plan, definitions.RelayParts, error) {
	parts, err := scope.Relay()
	if err != nil {
		return relay.Plan{}, parts, err
	}
	r := &resolver{getenv: d.getenv(site)}
	cwd := within(site.Home, d.Cwd)
	plan := relay.Plan{
		Mode: t.Mode, Ranks: t.Ranks, Debugger: r.texts(parts.GDB), Grace: parts.Grace,
		Options: gdb.Options{Commands: r.texts(parts.Commands), Aborts: parts.Aborts},
	}
	if t.Mode == relay.Server {
		plan.Debugger = r.texts(parts.Server)
	}
	if len(plan.Debugger) == 0 {
		return plan, parts, fault.New(fault.Unsupported, "Slipway cannot drive %s itself in the mode %s; launch/resolve gives its commands, for you or your editor to run", t.Name, t.Mode)
	}
	// A home folder holds whole installations of MPI, too.
	if d.Cwd != "" || site.Config.Host == "" {
		plan.Options.Own = []string{r.text(cwd)}
	}
	for _, folder := range parts.Libraries {
		plan.Options.Own = append(plan.Options.Own, r.text(within(cwd, folder.Text())))
	}
	for folder := range d.SourceMap {
		plan.Options.Own = append(plan.Options.Own, r.text(within(cwd, folder)))
	}
	return plan, parts, nil
}

// fillRelay puts a relay before the program in each rank, and returns the file that tells it what to do.
func (p *plan) fillRelay(scope *definitions.Scope) (planFile string, err error) {
	plan, parts, err := p.relayPlan(p.tool, &p.site, scope)
	if err != nil {
		return "", err
	}
	count := 1
	if plan.Launched = p.launcher != nil; plan.Launched {
		count, _, _ = p.variables.Resources.Layout()
	}
	if plan.Ranks == nil {
		plan.Ranks = rankset.Below(count)
	}
	switch err := p.tool.checkRanks(count); {
	case err != nil:
		return "", err
	case p.isScript():
		return "", fault.At("debug", "a script starts its own program, so Slipway cannot put %s there; give program instead, or attach to the job once it runs", p.tool.Name)
	case p.Array != "" && plan.Mode != relay.Unattended:
		return "", fault.At("array", "can be debugged only in the mode unattended; or attach to one of its tasks")
	}
	if plan.Forward = p.spec.Forward && !plan.Launched; plan.Mode == relay.Unattended {
		plan.Deadline = p.deadline(parts.Lead)
	}
	spec := &p.spec
	spec.Rounds = plan.Mode != relay.Unattended
	// Tags would spoil a file that the user has named.
	spec.Label = spec.Label || (plan.Mode == relay.Session && !p.Interactive && spec.Stdout+spec.Stderr == "")
	program := cmp.Or(shell.Word(p.found.Relays.Ranks), p.site.Directory+"/"+jobscript.Relays+"/RELAY")
	spec.Wrapper = append(spec.Wrapper, program, "relay", "rank", p.variables.Directory)
	text, err := json.Marshal(plan)
	return string(text), err
}

// deadline returns how long after its start a job is to record its stacks.
func (p *plan) deadline(lead time.Duration) time.Duration {
	walltime := p.walltime()
	if walltime == 0 {
		p.warn("debug: without resources.walltime, stacks are recorded only on a crash")
		return 0
	}
	return max(walltime-cmp.Or(lead, min(max(walltime/10, 5*time.Second), time.Minute)), walltime/2)
}

// traced returns the ranks that the job starts under a debugger.
func (s *Service) traced(job *knownJob) (rankset.Set, error) {
	if job.Debug == "" {
		return nil, nil
	}
	t, err := s.tool(&job.launch)
	switch {
	case err != nil:
		return nil, err
	case t.Ranks != nil:
		return t.Ranks, nil
	}
	return rankset.Below(max(job.Ranks, 1)), nil
}

// relayParts renders the relay section of a launch's debugger.
func (s *Service) relayParts(d *Description, site *resourcemgr.Site) (*tool, relay.Plan, definitions.RelayParts, error) {
	t, err := s.tool(d)
	if err != nil {
		return nil, relay.Plan{}, definitions.RelayParts{}, err
	}
	scope, err := t.scope(s.toolVariables(d, site, ""))
	if err != nil {
		return nil, relay.Plan{}, definitions.RelayParts{}, err
	}
	plan, parts, err := d.relayPlan(t, site, scope)
	return t, plan, parts, err
}

// advice adds to the words of a debugger that has failed what its definition knows about them.
func (t *tool) advice(words string) string {
	return t.Judge(definitions.Check, definitions.Reading{}, words, 1).Words
}
