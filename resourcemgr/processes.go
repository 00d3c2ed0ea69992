package resourcemgr

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Process is one rank of a running job. If a script has started no ranks, its programs are numbered instead.
type Process struct {
	Rank    int    `json:"rank"`
	Host    string `json:"host"`
	PID     int    `json:"pid"`
	Program string `json:"program,omitempty" jsonschema:"The name of its file, for a script or an adopted job."`
	OwnRank *int   `json:"ownRank,omitempty" jsonschema:"Its rank in its own MPI program, if rank is numbered on from another that the job runs at the same time."`

	// These tell the process from another that has its pid. One that a search has found has its start time, as in
	// /proc/PID/stat. One that the job has put on record has Job in its variable SLIPWAY_JOB.
	Started string `json:"-"`
	Job     string `json:"-"`
	// ranked is whether a search has taken Rank from the launcher's variables.
	ranked bool
}

// Unsearched is a node on which a job's processes could not be looked for.
type Unsearched struct {
	Host   string `json:"host"`
	Reason string `json:"reason"`
}

// Found is what is found of a running job.
type Found struct {
	// Processes are in the order of their ranks.
	Processes []Process
	// Missing holds the other ranks that the job should have.
	Missing    []int
	Unsearched []Unsearched
	// Unfollowed holds the nodes on which the job runs a launcher, or ssh, of which no process is found.
	Unfollowed []string
}

// complete is false if a look a moment later may find more.
func (f Found) complete() bool {
	if len(f.Processes) == 0 || len(f.Missing) > 0 {
		return false
	}
	return f.Processes[0].ranked || len(f.Unfollowed) == 0
}

// NoticeStart looks now whether a job that waits has started. Its output can show before a poll would tell.
func (s *Service) NoticeStart(ctx context.Context, id string) error {
	r, err := s.current(ctx, id)
	if err != nil || !r.some(func(u *lifecycle.Unit) bool { return u.State.Waiting() }) {
		return err
	}
	c, r, err := s.reach(ctx, id)
	switch {
	case err != nil:
		return err
	case r.Folder == "":
		return c.confirm(ctx, []*record{r})
	}
	return c.reread(ctx, r)
}

// Processes is FindProcesses for a caller that knows how many ranks to expect.
func (s *Service) Processes(ctx context.Context, id string, task int) ([]Process, error) {
	found, err := s.FindProcesses(ctx, id, task)
	return found.Processes, err
}

// FindProcesses lists the ranks of a running job, or of one task of it. Ranks that
// are still starting get a few seconds to appear.
func (s *Service) FindProcesses(ctx context.Context, id string, task int) (Found, error) {
	if err := s.NoticeStart(ctx, id); err != nil {
		return Found{}, err
	}
	deadline := time.Now().Add(patience)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 400*time.Millisecond) {
		c, r, err := s.reach(ctx, id)
		if err != nil {
			return Found{}, err
		}
		unit, err := r.unit(task)
		switch {
		case err != nil:
			return Found{}, err
		case task == NoTask && len(r.Tasks) > 0:
			return Found{}, fault.At("task", "job %s is an array; name one of its tasks", id)
		case unit.State != lifecycle.Running && unit.State != lifecycle.Suspended:
			return Found{}, nil
		}
		found, err := c.findProcesses(ctx, r, task, unit)
		if err != nil {
			return Found{}, err
		}
		if found.complete() || time.Now().After(deadline) {
			return found, nil
		}
		select {
		case <-ctx.Done():
			return Found{}, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (c *session) findProcesses(ctx context.Context, r *record, task int, unit *lifecycle.Unit) (found Found, err error) {
	if r.Ranks > 0 {
		return c.launchedRanks(ctx, r, task, unit)
	}
	if r.Folder == "" || (r.Opaque && c.definition().Commands.Has(definitions.Processes)) {
		found, err = c.searchRanks(ctx, r, task, unit)
		if err != nil || len(found.Processes) > 0 || r.Folder == "" {
			return found, err
		}
	}
	evidence := newFindings(r)
	evidence.units[task] = lifecycle.Evidence{}
	if err := c.readJournals(ctx, evidence); err != nil {
		return Found{}, err
	}
	if journal := evidence.units[task].Journal; journal.PID != 0 {
		found.Processes = []Process{{Host: journal.Node, PID: journal.PID, Job: r.jobVariable(task)}}
	}
	return found, nil
}

// jobVariable returns the value of SLIPWAY_JOB in the job's processes.
func (r *record) jobVariable(task int) string {
	if task == NoTask {
		return r.Folder
	}
	return r.Folder + "@" + strconv.Itoa(task)
}

// launchedRanks lists the ranks of a job whose launcher Slipway's script has started.
func (c *session) launchedRanks(ctx context.Context, r *record, task int, unit *lifecycle.Unit) (Found, error) {
	processes, err := c.reportedRanks(ctx, jobscript.Path(r.Directory, "ranks", task))
	if err != nil {
		return Found{}, err
	}
	slices.SortFunc(processes, func(a, b Process) int { return a.Rank - b.Rank })
	found, present := Found{Processes: processes}, map[int]bool{}
	for i, process := range processes {
		processes[i].Job = r.jobVariable(task)
		present[process.Rank] = true
	}
	for rank := range r.Ranks {
		if !present[rank] {
			found.Missing = append(found.Missing, rank)
		}
	}
	// The first ranks of any job are on one node, so the scheduler is spared while others are to come.
	if len(found.Missing) == 0 {
		c.correctHosts(ctx, r, task, unit, processes)
	}
	return found, nil
}

// correctHosts looks for the true nodes of ranks that all name one, in a job that has several. The script of an
// earlier version takes the node's name from a variable, which Hydra copies from the first node to all.
func (c *session) correctHosts(ctx context.Context, r *record, task int, unit *lifecycle.Unit, processes []Process) {
	isElsewhere := func(process Process) bool { return process.Host != processes[0].Host }
	if len(processes) < 2 || slices.ContainsFunc(processes, isElsewhere) || !c.definition().Commands.Has(definitions.Processes) {
		return
	}
	// If either step fails, the ranks' own word stands. No process is touched on the strength of that alone.
	nodes, err := c.allNodes(ctx, r, task, unit)
	if err != nil || len(nodes) < 2 {
		return
	}
	searched, err := c.searchRanks(ctx, r, task, unit)
	if err != nil {
		return
	}
	hosts := map[int]string{}
	for _, process := range searched.Processes {
		if process.ranked {
			hosts[process.Rank] = process.Host
		}
	}
	for i, process := range processes {
		processes[i].Host = cmp.Or(hosts[process.Rank], process.Host)
	}
}

// reportedRanks reads the files that ranks leave when Slipway's script starts them.
func (c *session) reportedRanks(ctx context.Context, folder string) ([]Process, error) {
	names, err := c.host.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	var ranks []int
	var paths []string
	for _, name := range names {
		if rank, err := strconv.Atoi(name); err == nil {
			ranks, paths = append(ranks, rank), append(paths, folder+"/"+name)
		}
	}
	files, err := c.host.Read(ctx, paths...)
	var processes []Process
	for i, file := range files {
		if host, pid, ok := jobscript.ReadRank(file.Data); ok {
			processes = append(processes, Process{Rank: ranks[i], Host: host, PID: pid})
		}
	}
	return processes, err
}

// allNodes asks the scheduler, since the job itself has told only of its first node.
func (c *session) allNodes(ctx context.Context, r *record, task int, unit *lifecycle.Unit) ([]string, error) {
	if len(unit.Nodes) > 1 {
		return unit.Nodes, nil
	}
	if err := c.confirm(ctx, []*record{r}); err != nil {
		return nil, err
	}
	current := c.service.jobs.cached(r.ID)
	if current == nil {
		return unit.Nodes, nil
	}
	unit, err := current.unit(task)
	if err != nil {
		return nil, err
	}
	return unit.Nodes, nil
}

// searchRanks has the definition's command look among the processes of the job's nodes. It fails only if none answers.
func (c *session) searchRanks(ctx context.Context, r *record, task int, unit *lifecycle.Unit) (_ Found, err error) {
	if err := c.checkNativeID(ctx, r, unit.NativeID); err != nil {
		return Found{}, err
	}
	nodes := []string{""}
	if command := c.definition().Commands.Get(definitions.Processes); command != nil && command.PerNode {
		nodes, err = c.allNodes(ctx, r, task, unit)
		if err != nil {
			return Found{}, err
		}
	}
	listed, failures := make([][]definitions.Record, len(nodes)), make([]error, len(nodes))
	var searches errgroup.Group
	searches.SetLimit(8)
	for i, node := range nodes {
		variables := r.variables(task, unit)
		variables.Node = node
		searches.Go(func() error {
			failures[i] = c.query(ctx, definitions.Processes, variables, func(process definitions.Record) {
				process.Host = cmp.Or(node, process.Host)
				listed[i] = append(listed[i], process)
			})
			return failures[i]
		})
	}
	err = searches.Wait()
	if err != nil && (ctx.Err() != nil || !slices.Contains(failures, nil)) {
		return Found{}, err
	}
	found := chooseRanks(slices.Concat(listed...))
	for i, failure := range failures {
		if failure != nil {
			found.Unsearched = append(found.Unsearched, Unsearched{Host: nodes[i], Reason: failure.Error()})
		}
	}
	return found, nil
}

func (r *record) variables(task int, unit *lifecycle.Unit) definitions.Variables {
	variables := definitions.Variables{NativeID: unit.NativeID, Cluster: r.Cluster, Folder: r.Folder, Directory: shell.Word(r.Directory)}
	if task != NoTask {
		variables.Task = strconv.Itoa(task)
	}
	return variables
}

// WayIn is a command, for the manager's host, that starts a shell on one of a job's nodes.
type WayIn struct {
	// Env holds NAME=value.
	Argv, Env, Unset []string
}

// WaysIn returns the way into each node that has a script. The shell there reads its
// commands from standard input, or from that script, which must have the same.
func (s *Service) WaysIn(ctx context.Context, id string, task int, scripts map[string]shell.Word) (map[string]WayIn, error) {
	c, r, err := s.reach(ctx, id)
	if err != nil {
		return nil, err
	}
	unit, err := r.unit(task)
	if err != nil {
		return nil, err
	}
	if err := c.checkNativeID(ctx, r, unit.NativeID); err != nil {
		return nil, err
	}
	ways := map[string]WayIn{}
	for node, script := range scripts {
		variables := r.variables(task, unit)
		variables.Node, variables.JobScript = node, script
		command, err := c.render(ctx, definitions.Enter, variables)
		if err != nil {
			return nil, err
		}
		ways[node] = WayIn{Argv: command.Argv, Env: command.Env, Unset: command.Unset}
	}
	return ways, nil
}
