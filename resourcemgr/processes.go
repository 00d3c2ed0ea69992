package resourcemgr

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Process is one rank of a running job.
type Process struct {
	Rank int    `json:"rank"`
	Host string `json:"host"`
	PID  int    `json:"pid"`
}

// Processes lists the ranks of a running job, or of one task of it. Ranks that
// are still starting get a few seconds to appear.
func (s *Service) Processes(ctx context.Context, id string, task int) ([]Process, error) {
	if _, err := s.current(ctx, id); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(patience); ; {
		c, r, err := s.reach(ctx, id)
		if err == nil && r.some(func(u *lifecycle.Unit) bool { return u.State.Waiting() }) {
			// Its output can show before the note of its start has been read.
			if err = c.reread(ctx, r); err == nil {
				r, err = s.jobs.peek(id)
			}
		}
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
	var mu sync.Mutex
	var processes []Process
	var searches errgroup.Group
	searches.SetLimit(8)
	for _, node := range nodes {
		variables := variables
		variables.Node = node
		searches.Go(func() error {
			return c.query(ctx, definitions.Processes, variables, func(found definitions.Record) {
				mu.Lock()
				defer mu.Unlock()
				if found.Rank != nil && found.PID != nil {
					processes = append(processes, Process{Rank: *found.Rank, Host: cmp.Or(node, found.Host), PID: *found.PID})
				}
			})
		})
	}
	err := searches.Wait()
	return processes, err
}

func (r *record) variables(task int, unit *lifecycle.Unit) definitions.Variables {
	variables := definitions.Variables{NativeID: unit.NativeID, Folder: r.Folder, Directory: shell.Word(r.Directory)}
	if task != NoTask {
		variables.Task = strconv.Itoa(task)
	}
	return variables
}

// WayIn returns the command, for the manager's host, that starts a shell on one of a job's
// nodes. The shell reads its commands from standard input. Env holds NAME=value.
func (s *Service) WayIn(ctx context.Context, id string, task int, node string) (argv, env, unset []string, err error) {
	c, r, err := s.reach(ctx, id)
	if err != nil {
		return nil, nil, nil, err
	}
	unit, err := r.unit(task)
	if err != nil {
		return nil, nil, nil, err
	}
	variables := r.variables(task, unit)
	variables.Node = node
	command, err := c.render(ctx, definitions.Enter, variables)
	return command.Argv, command.Env, command.Unset, err
}
