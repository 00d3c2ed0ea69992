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

// Processes lists the ranks of a running job, or of one task of it. Ranks that
// are still starting get a few seconds to appear.
func (s *Service) Processes(ctx context.Context, id string, task int) ([]Process, error) {
	if err := s.NoticeStart(ctx, id); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(patience); ; {
		c, r, err := s.reach(ctx, id)
		if err != nil {
			return nil, err
		}
		unit, err := r.unit(task)
		switch {
		case err != nil:
			return nil, err
		case task == NoTask && len(r.Tasks) > 0:
			return nil, fault.At("task", "job %s is an array; name one of its tasks", id)
		case unit.State != lifecycle.Running && unit.State != lifecycle.Suspended:
			return []Process{}, nil
		}
		processes, err := c.processes(ctx, r, task, unit)
		if err != nil || len(processes) >= max(r.Ranks, 1) || time.Now().After(deadline) {
			slices.SortFunc(processes, func(a, b Process) int { return a.Rank - b.Rank })
			return append([]Process{}, processes...), err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (c *session) processes(ctx context.Context, r *record, task int, unit *lifecycle.Unit) ([]Process, error) {
	if r.Ranks > 0 {
		return c.reportedRanks(ctx, jobscript.Path(r.Directory, "ranks", task))
	}
	if r.Folder == "" || (r.Opaque && c.definition().Commands.Has(definitions.Processes)) {
		if processes, err := c.searchRanks(ctx, r, task, unit); err != nil || len(processes) > 0 || r.Folder == "" {
			return processes, err
		}
	}
	found := newFindings(r)
	found.units[task] = lifecycle.Evidence{}
	if err := c.readJournals(ctx, found); err != nil || found.units[task].Journal.PID == 0 {
		return nil, err
	}
	return []Process{{Host: found.units[task].Journal.Node, PID: found.units[task].Journal.PID}}, nil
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

// searchRanks has the definition's command look among the processes of the job's nodes.
func (c *session) searchRanks(ctx context.Context, r *record, task int, unit *lifecycle.Unit) ([]Process, error) {
	variables, nodes := r.variables(task, unit), []string{""}
	if command := c.definition().Commands.Get(definitions.Processes); command != nil && command.PerNode {
		// The job itself has told only of its first node.
		if err := c.confirm(ctx, []*record{r}); err != nil {
			return nil, err
		}
		if current := c.service.jobs.cached(r.ID); current != nil {
			unit, _ = current.unit(task)
		}
		nodes = unit.Nodes
	}
	found := make([][]definitions.Record, len(nodes))
	var searches errgroup.Group
	searches.SetLimit(8)
	for i, node := range nodes {
		variables := variables
		variables.Node = node
		searches.Go(func() error {
			return c.query(ctx, definitions.Processes, variables, func(process definitions.Record) {
				process.Host = cmp.Or(node, process.Host)
				found[i] = append(found[i], process)
			})
		})
	}
	err := searches.Wait()
	return chooseRanks(slices.Concat(found...)), err
}

// chooseRanks decides what no node can by itself: which processes are the job's, and whether it has ranks at all.
func chooseRanks(found []definitions.Record) []Process {
	runs := map[string]bool{}
	for _, p := range found {
		runs[p.Run] = runs[p.Run] || (p.Run != "" && !p.Outside)
	}
	found = slices.DeleteFunc(found, func(p definitions.Record) bool { return p.PID == nil || (p.Outside && !runs[p.Run]) })
	// Nodes answer in any order, and the numbers of programs must not change with it.
	slices.SortStableFunc(found, func(a, b definitions.Record) int { return cmp.Compare(a.Host, b.Host) })
	var ranks, programs []Process
	taken := map[int]bool{}
	for _, p := range found {
		if p.Rank == nil {
			programs = append(programs, Process{Rank: len(programs), Host: p.Host, PID: *p.PID, Program: p.Program})
		} else if !taken[*p.Rank] {
			taken[*p.Rank], ranks = true, append(ranks, Process{Rank: *p.Rank, Host: p.Host, PID: *p.PID, Program: p.Program})
		}
	}
	if len(ranks) > 0 {
		return ranks
	}
	return programs
}

func (r *record) variables(task int, unit *lifecycle.Unit) definitions.Variables {
	variables := definitions.Variables{NativeID: unit.NativeID, Folder: r.Folder, Directory: shell.Word(r.Directory)}
	if task != NoTask {
		variables.Task = strconv.Itoa(task)
	}
	return variables
}

// WayIn returns the command, for the manager's host, that starts a shell on one of a job's
// nodes. The shell reads its commands from standard input, or from script, which has the same. Env holds NAME=value.
func (s *Service) WayIn(ctx context.Context, id string, task int, node string, script shell.Word) (argv, env, unset []string, err error) {
	c, r, err := s.reach(ctx, id)
	if err != nil {
		return nil, nil, nil, err
	}
	unit, err := r.unit(task)
	if err != nil {
		return nil, nil, nil, err
	}
	variables := r.variables(task, unit)
	variables.Node, variables.JobScript = node, script
	command, err := c.render(ctx, definitions.Enter, variables)
	return command.Argv, command.Env, command.Unset, err
}
