package ranks

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"slipway/definitions"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// search is one look for the processes of a job, or of one task of it.
type search struct {
	monitor *monitor.Monitor
	records Records
	job     *records.Record
	task    int
	unit    *lifecycle.Unit
}

func (s *search) find(ctx context.Context) (found Found, err error) {
	if s.job.Ranks > 0 {
		return s.launched(ctx)
	}
	if s.job.Adopted() || (s.job.Opaque && s.monitor.SchedulerOf(s.job).Has(definitions.Processes)) {
		found, err = s.onNodes(ctx)
		if err != nil || len(found.Processes) > 0 || s.job.Adopted() {
			return found, err
		}
	}
	journal, err := s.monitor.Journal(ctx, s.job, s.task)
	if err != nil {
		return Found{}, err
	}
	if journal.PID != 0 {
		found.Processes = []Process{{Host: journal.Node, PID: journal.PID, Job: s.jobVariable(), Wrapped: s.job.Wrapped}}
	}
	return found, nil
}

// jobVariable returns the value of SLIPWAY_JOB in the job's processes.
func (s *search) jobVariable() string {
	if s.task == records.NoTask {
		return s.job.Folder
	}
	return s.job.Folder + "@" + strconv.Itoa(s.task)
}

// launched lists the ranks of a job whose launcher Slipway's script has started.
func (s *search) launched(ctx context.Context) (Found, error) {
	processes, err := readRanks(ctx, s.monitor.Host, jobscript.Path(s.job.Directory, "ranks", s.task))
	if err != nil {
		return Found{}, err
	}
	slices.SortFunc(processes, func(a, b Process) int { return a.Rank - b.Rank })
	found, present := Found{Processes: processes}, map[int]bool{}
	for i, process := range processes {
		processes[i].Job, processes[i].Wrapped = s.jobVariable(), s.job.Wrapped
		present[process.Rank] = true
	}
	for rank := range s.job.Ranks {
		if !present[rank] {
			found.Missing = append(found.Missing, rank)
		}
	}
	// The first ranks of any job are on one node, so the scheduler is spared while others are to come.
	if len(found.Missing) == 0 {
		s.correctHosts(ctx, processes)
	}
	return found, nil
}

// readRanks reads what ranks put on record when Slipway's script starts them.
func readRanks(ctx context.Context, on host.Host, folder string) ([]Process, error) {
	names, err := on.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, jobscript.RankTable) {
		return readRankFiles(ctx, on, folder, names)
	}
	table, err := host.ReadSparse(ctx, on, folder+"/"+jobscript.RankTable)
	if err != nil {
		return nil, err
	}
	var processes []Process
	for _, rank := range jobscript.ReadRanks(table) {
		processes = append(processes, Process{Rank: rank.Rank, Host: rank.Node, PID: rank.PID})
	}
	return processes, nil
}

// readRankFiles is for the script of an earlier version, whose ranks each leave "NODE PID" under their number.
func readRankFiles(ctx context.Context, disk host.Files, folder string, names []string) ([]Process, error) {
	var numbers []int
	var paths []string
	for _, name := range names {
		if rank, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, rank)
			paths = append(paths, folder+"/"+name)
		}
	}
	files, err := disk.Read(ctx, paths...)
	if err != nil {
		return nil, err
	}
	var processes []Process
	for i, file := range files {
		node, digits, _ := strings.Cut(strings.TrimSpace(string(file.Data)), " ")
		if pid, err := strconv.Atoi(digits); err == nil {
			processes = append(processes, Process{Rank: numbers[i], Host: node, PID: pid})
		}
	}
	return processes, nil
}

// correctHosts looks for the true nodes of ranks that all name one, in a job that has several. The script of an
// earlier version takes the node's name from a variable, which Hydra copies from the first node to all.
func (s *search) correctHosts(ctx context.Context, processes []Process) {
	isElsewhere := func(process Process) bool { return process.Host != processes[0].Host }
	allOnOneNode := len(processes) > 1 && !slices.ContainsFunc(processes, isElsewhere)
	if !allOnOneNode || !s.monitor.SchedulerOf(s.job).Has(definitions.Processes) {
		return
	}
	// If either step fails, the ranks' own word stands. No process is touched on the strength of that alone.
	nodes, err := s.allNodes(ctx)
	if err != nil || len(nodes) < 2 {
		return
	}
	searched, err := s.onNodes(ctx)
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

// allNodes asks the scheduler, since the job itself has told only of its first node.
func (s *search) allNodes(ctx context.Context) ([]string, error) {
	if len(s.unit.Nodes) > 1 {
		return s.unit.Nodes, nil
	}
	if err := s.monitor.Confirm(ctx, s.job); err != nil {
		return nil, err
	}
	current := s.records.LiveRecord(s.job.ID)
	if current == nil {
		return s.unit.Nodes, nil
	}
	unit, err := current.UnitOf(s.task)
	if err != nil {
		return nil, err
	}
	return unit.Nodes, nil
}

// checkedTarget names the job to its scheduler, unless its native id has become another's.
func (s *search) checkedTarget(ctx context.Context) (scheduler.Target, error) {
	err := s.monitor.CheckNativeID(ctx, s.job, s.unit.NativeID)
	return s.monitor.Target(s.job, s.task, s.unit.NativeID), err
}

// onNodes has the definition's command look among the processes of the job's nodes. It fails only if none answers.
func (s *search) onNodes(ctx context.Context) (Found, error) {
	target, err := s.checkedTarget(ctx)
	if err != nil {
		return Found{}, err
	}
	nodes := []string{""}
	if s.monitor.SchedulerOf(s.job).SearchesPerNode() {
		nodes, err = s.allNodes(ctx)
		if err != nil {
			return Found{}, err
		}
	}
	listed, failures := make([][]definitions.Record, len(nodes)), make([]error, len(nodes))
	var searches errgroup.Group
	searches.SetLimit(8)
	for i, node := range nodes {
		searches.Go(func() error {
			listed[i], failures[i] = s.monitor.SchedulerOf(s.job).Processes(ctx, target, node)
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
