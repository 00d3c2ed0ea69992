package launch

import (
	"cmp"
	"context"
	"io"
	"strings"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/compiler"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
)

// debugged is a job, or one task of it, that is to be looked into. An adopted job has an empty launch.
type debugged struct {
	resourcemgr.Dossier
	task   int
	launch Description
	found  findings
}

func (s *Service) debugged(ctx context.Context, id string, task *int) (job debugged, err error) {
	if job.task = resourcemgr.NoTask; task != nil {
		if job.task = *task; job.task < 0 {
			return job, fault.At("task", "cannot be negative")
		}
	}
	if job.Dossier, err = s.Jobs.Dossier(ctx, id, job.task); err != nil {
		return job, err
	}
	if job.Tasks != nil {
		return job, fault.At("task", "job %s is an array; name one of its tasks", id)
	}
	if job.found, err = readFindings(job.Findings); err == nil && len(job.Launch) > 0 {
		err = document.DecodeJSON(job.Launch, &job.launch).Err()
	}
	return job, err
}

// traced returns the ranks that the job starts under a debugger.
func (s *Service) traced(job *debugged) (rankset.Set, error) {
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

func hubConfig(site *resourcemgr.Site, parts definitions.RelayParts) relay.HubConfig {
	// A scheduler whose submit command is the job itself runs it on the same machine.
	here := site.Definition.Commands.Get(definitions.Submit).Detach
	return relay.HubConfig{Directory: site.Place.Directory.Text(), Loopback: here, Address: parts.Address, Ports: parts.Ports}
}

func runHub(ctx context.Context, w *resourcemgr.Workshop, program string, stdin io.Reader, stdout io.Writer) error {
	code, stderr, err := w.Converse(ctx, []string{program, "relay", "hub"}, stdin, stdout)
	if err == nil && code != 0 {
		err = fault.New(fault.Unreachable, "the debug hub on %s has failed: %s", cmp.Or(w.Config.Host, "this machine"), strings.TrimSpace(stderr))
	}
	return err
}

// openHub connects to the relays that a job starts its ranks under, and stays connected across a lost link.
func (s *Service) openHub(ctx context.Context, job *debugged, arrived func(relay.Hello, io.ReadWriteCloser), note func(string)) (*debug.Hub, error) {
	if job.found.Protocol != relay.Protocol {
		return nil, fault.New(fault.Unsupported, "job %s was submitted by another version of Slipway, whose debug relay this one cannot speak to; use that version, or submit it again", job.ID)
	}
	w, err := s.Jobs.Workshop(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	_, _, parts, err := s.relayParts(&job.launch, &w.Site)
	if err != nil {
		return nil, err
	}
	return debug.OpenHub(ctx, debug.HubOptions{
		Config: hubConfig(&w.Site, parts), Grace: parts.Grace, Arrived: arrived, Note: note,
		Run: func(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
			w, err := s.Jobs.Revisit(ctx, job.ID)
			if err != nil {
				return err
			}
			return runHub(ctx, w, job.found.Relays.Hub, stdin, stdout)
		},
	})
}

// advice adds to the words of a debugger that has failed what its definition knows about them.
func (t *tool) advice(words string) string {
	return t.Judge(definitions.Check, definitions.Reading{}, words, 1).Words
}

// paths returns how a job's sources are found on this machine.
func (s *Service) paths(ctx context.Context, d *Description, known compiler.PathMap, w *resourcemgr.Workshop) (compiler.PathMap, error) {
	cwd, err := within(w.Home, d.Cwd).Expand(d.getenv(&w.Site))
	if err != nil {
		return nil, fault.At("cwd", "on the host, %v", err)
	}
	project, err := (&setup{Description: d, site: &w.Site, host: w, cwd: cwd}).survey(ctx)
	paths := d.sourcePaths(&w.Site, cwd, project.Resolved, "")
	for from, to := range known {
		paths[from] = cmp.Or(paths[from], paths.Local(to))
	}
	return paths, err
}
