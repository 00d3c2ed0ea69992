package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"

	"slipway/definitions/shell"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/compiler"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// entry is a way to processes that are running already: a folder on the host with a script
// for each node, which starts relays there with the launch's setup and modules.
type entry struct {
	*resourcemgr.JobHost
	leave   func()
	tool    *tool
	paths   compiler.PathMap
	opening map[int]relay.Target
	ways    map[string]way
	hub     debug.HubOptions
}

type way struct {
	relay.NodeCommand
	ranks []int
}

// enter prepares that for processes of a job, or without one for a process on the manager's host.
func (s *Service) enter(ctx context.Context, a *Attachment, job *knownJob, processes []resourcemgr.Process, progress Progress) (_ *entry, err error) {
	origin, _ := filepath.Abs(a.Directory)
	d, e := a.over(job.launch, origin), &entry{opening: map[int]relay.Target{}, ways: map[string]way{}}
	if e.JobHost, e.leave, err = s.RM.Hosts.Visit(ctx, cmp.Or(job.Manager, a.Manager, resourcemgr.Local), cmp.Or(job.Origin, origin)); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			e.leave()
		}
	}()
	t, plan, parts, err := s.relayParts(d, &e.Site)
	if err != nil {
		return nil, err
	}
	relays, err := installRelays(ctx, e.JobHost, parts.Platform, progress)
	if err != nil {
		return nil, err
	}
	if e.paths, err = d.findSources(ctx, job.found.Paths, e.JobHost); err != nil {
		return nil, err
	}
	e.tool, e.hub.Config = t, hubConfig(&e.Site, parts)
	e.hub.Config.Remove, e.hub.Config.Loopback = true, e.hub.Config.Loopback || job.ID == ""
	e.hub.Run = func(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
		return runHub(ctx, e.JobHost, relays.Hub, stdin, stdout)
	}
	if job.ID == "" {
		relays.Ranks = relays.Hub
	}
	r, cwd, byHost := &resolver{getenv: d.getenv(&e.Site)}, within(e.Home, d.Cwd), map[string][]int{}
	for _, process := range processes {
		opening := relay.Target{PID: process.PID, OfJob: job.ID != "", Started: process.Started, Job: process.Job}
		if job.Ranks > 0 {
			opening.Rank = &process.Rank
		}
		if a.Program != "" {
			opening.Program = r.text(within(cwd, a.Program))
		}
		if a.Core != "" {
			opening.Core = r.text(within(cwd, a.Core))
		}
		e.opening[process.Rank], byHost[process.Host] = opening, append(byHost[process.Host], process.Rank)
	}
	text, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	files, scripts := map[string]string{relay.PlanFile: string(text)}, map[string]shell.Word{}
	for host, ranks := range byHost {
		start := d.errand(&e.Site, fmt.Sprint("node.", ranks[0]), "", shell.Word(relays.Ranks), "relay", "attach", e.Place.Directory)
		start.Terminal = true
		maps.Copy(files, start.texts())
		w := way{ranks: ranks, NodeCommand: relay.NodeCommand{Argv: []string{"sh", "-s"}}}
		w.Input = fmt.Sprintf("%s; export %s=%s; exec %s </dev/null\n", shell.DefineNewline, relay.RanksVariable, rankset.Of(ranks...),
			shell.Line([]shell.Word{shell.Word(cmp.Or(e.Place.Sh, "/bin/sh")), start.Directory + "/" + jobscript.Name}))
		name := fmt.Sprint("enter.", ranks[0])
		files[name], scripts[host] = w.Input, e.Place.Directory+shell.Word("/"+name)
		e.ways[host] = w
	}
	if job.ID != "" {
		commands, err := s.RM.Ranks.WaysIn(ctx, job.ID, job.task, scripts)
		if err != nil {
			return nil, err
		}
		for host, command := range commands {
			w := e.ways[host]
			w.Argv, w.Env, w.Unset = command.Argv, command.Env, command.Unset
			e.ways[host] = w
		}
	}
	return e, e.WriteScripts(ctx, files)
}
