package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slipway/resourcemgr"
	"slipway/rpc"
)

func (a *app) jobs() *cobra.Command {
	command := &cobra.Command{
		Use:               "jobs [flags] [ID]",
		Short:             "List jobs, newest first, or show one",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeJobs(),
	}
	var filter resourcemgr.Filter
	flags := command.Flags()
	flags.StringVarP(&filter.Manager, "manager", "m", "", "only this manager's")
	flags.StringVar((*string)(&filter.State), "state", "", "only those in this state")
	flags.BoolVar(&filter.Live, "live", false, "only those that have not ended")
	flags.BoolVar(&filter.Profiled, "profiled", false, "only those that run under a profiler")
	flags.BoolVar(&filter.Allocations, "allocations", false, "only the allocations")
	flags.StringVar(&filter.Within, "within", "", "only those in this allocation")
	flags.IntVar(&filter.Limit, "limit", 50, "the most to list")
	flags.BoolVar(&filter.Offline, "offline", false, "log in nowhere, and show the last states known")
	everyone := flags.Bool("all-users", false,
		"list the whole system's live jobs, as its scheduler tells of them; or show the one with a native id")
	completeFlag(command, "manager", a.completeManagers())
	completeFlag(command, "state", completeChoices(filter.State.Choices()...))
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		switch {
		case len(args) == 1 && *everyone:
			err = a.systemJob(filter.Manager, args[0])
		case len(args) == 1:
			_, err = show(a, "job/get", params{"id": args[0], "usage": !filter.Offline}, a.printJob)
		case *everyone:
			err = a.systemJobs(filter.Manager)
		default:
			_, err = show(a, "job/list", filter, printJobs)
		}
		return err
	}
	return command
}

func printJobs(listing resourcemgr.Listing) error {
	warn(listing.Warnings)
	const heading = "ID\tMANAGER\tNATIVE ID\tNAME\tSUBMITTED\tSTATE\tDETAIL"
	err := table(heading, listing.Jobs, func(job resourcemgr.Job) []any {
		return []any{
			job.ID,
			job.Manager,
			cmp.Or(job.NativeID, "-"),
			fmt.Sprintf("%.30s", job.Name),
			timeCell(job.Submitted),
			job.State,
			fmt.Sprintf("%.80s", jobDetail(job)),
		}
	})
	if listing.Next != "" {
		notice("there are older jobs; raise --limit to see them")
	}
	return err
}

func (a *app) printJob(job resourcemgr.Job) error {
	rows := [][]any{
		{"id", job.ID},
		{"name", job.Name},
		{"manager", job.Manager},
		{"native id", cmp.Or(job.NativeID, "-")},
		{"state", strings.TrimSpace(fmt.Sprint(job.State, " ", job.NativeState))},
		{"detail", cmp.Or(jobDetail(job), "-")},
		{"nodes", job.Nodes},
		{"submitted", timeCell(job.Submitted)},
		{"started", timeCell(job.Started)},
		{"ended", timeCell(job.Ended)},
		{"cwd", cmp.Or(job.Cwd, "-")},
		{"folder", cmp.Or(job.Directory, "-")},
		{"stdout", cmp.Or(job.Stdout, "-")},
		{"stderr", cmp.Or(job.Stderr, "-")},
	}
	if job.Usage != nil {
		for _, line := range job.Usage.Lines {
			rows = append(rows, []any{line.Name, line.Text})
		}
	}
	if job.RerunOf != "" {
		rows = append(rows, []any{"rerun of", job.RerunOf})
	}
	if job.Allocation != nil {
		rows = append(rows, []any{"holds", describeHolding(job)})
	}
	warn(job.Warnings)
	if job.Explanation != "" {
		notice("%s", job.Explanation)
	}
	err := table("", rows, func(row []any) []any { return row })
	if err == nil && job.Check != nil {
		return printFindings(job)
	}
	if err != nil || job.Tasks == nil {
		return err
	}
	tasks, err := a.allTasks(job.ID)
	if err != nil {
		return err
	}
	return printTasks(tasks)
}

// taskRow is what is shown of a task. It takes far less memory than the task, of which there may be 100,000.
type taskRow struct {
	index                int
	state, nodes, detail string
	// used is the time, the CPU and the peak memory, or nil.
	used *[3]string
}

func newTaskRow(task resourcemgr.TaskStatus) taskRow {
	row := taskRow{index: task.Task, state: string(task.State), nodes: cell(task.Nodes), detail: task.Detail(nil)}
	if task.Usage != nil {
		elapsed, efficiency, peak := task.Usage.Cells()
		row.used = &[3]string{elapsed, efficiency, peak}
	}
	return row
}

func printTasks(tasks []taskRow) error {
	if !slices.ContainsFunc(tasks, func(task taskRow) bool { return task.used != nil }) {
		return table("\nTASK\tSTATE\tNODES\tDETAIL", tasks, func(task taskRow) []any {
			return []any{task.index, task.state, task.nodes, task.detail}
		})
	}
	return table("\nTASK\tSTATE\tNODES\tTIME\tCPU\tPEAK MEMORY\tDETAIL", tasks, func(task taskRow) []any {
		used := cmp.Or(task.used, &[3]string{"-", "-", "-"})
		return []any{task.index, task.state, task.nodes, used[0], used[1], used[2], task.detail}
	})
}

// allTasks reads all pages of an array's tasks.
func (a *app) allTasks(id string) (tasks []taskRow, err error) {
	request := params{"id": id, "limit": 2000}
	for {
		page, err := call[resourcemgr.TaskListing](a, "job/tasks", request)
		if err != nil {
			return nil, err
		}
		for _, task := range page.Tasks {
			tasks = append(tasks, newTaskRow(task))
		}
		if page.Next == "" {
			return tasks, nil
		}
		request["cursor"] = page.Next
	}
}

func (a *app) wait() *cobra.Command {
	command := &cobra.Command{
		Use:               "wait [flags] ID",
		Short:             "Wait for a job's end, and exit as run does",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeJobs(),
	}
	task := taskFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		return a.untilLoginRefused(a.ctx, func(ctx context.Context) error {
			encoded, err := callWithin[json.RawMessage](ctx, a, "job/wait", params{"id": args[0], "task": task()})
			if err != nil {
				return err
			}
			job, err := present(a, encoded, func(resourcemgr.Job) error { return nil })
			if err != nil {
				return err
			}
			return a.reportFindingsAndEnd(job)
		})
	}
	return command
}

func (a *app) processes() *cobra.Command {
	command := &cobra.Command{
		Use:               "processes [flags] ID",
		Short:             "List the host and pid of each rank",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeJobs(),
	}
	task := taskFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		_, err := show(a, "job/processes", params{"id": args[0], "task": task()}, func(result rpc.Processes) error {
			warn(result.Warnings)
			return table("RANK\tHOST\tPID", result.Processes, func(p resourcemgr.Process) []any {
				return []any{p.Rank, p.Host, p.PID}
			})
		})
		return err
	}
	return command
}

func (a *app) adopt() *cobra.Command {
	return &cobra.Command{
		Use:               "adopt MANAGER NATIVE_ID",
		Short:             "Track a job that was submitted elsewhere",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeManagers(),
		RunE: func(_ *cobra.Command, args []string) error {
			request := params{"manager": args[0], "nativeId": args[1]}
			_, err := show(a, "job/adopt", request, func(job resourcemgr.Job) error {
				notice("%s", summary(job))
				return printLine("%s", job.ID)
			})
			return err
		},
	}
}
