package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"slipway/launch"
	"slipway/resourcemgr"
	"slipway/rpc"
)

func taskFlag(command *cobra.Command) func() *int {
	task := command.Flags().Int("task", 0, "one task of an array")
	return func() *int {
		if command.Flags().Changed("task") {
			return task
		}
		return nil
	}
}

func moment(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format("Jan 02 15:04:05")
}

func (a *app) jobs() *cobra.Command {
	command := &cobra.Command{
		Use: "jobs [flags] [ID]", Short: "List jobs, newest first, or show one", Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJobs(),
	}
	var filter resourcemgr.Filter
	flags := command.Flags()
	flags.StringVarP(&filter.Manager, "manager", "m", "", "only this manager's")
	flags.StringVar((*string)(&filter.State), "state", "", "only those in this state")
	flags.BoolVar(&filter.Live, "live", false, "only those that have not ended")
	flags.BoolVar(&filter.Profiled, "profiled", false, "only those that run under a profiler")
	flags.IntVar(&filter.Limit, "limit", 50, "the most to list")
	flags.BoolVar(&filter.Offline, "offline", false, "log in nowhere, and show the last states known")
	everyone := flags.Bool("all-users", false, "list the whole system's live jobs, as its scheduler tells of them")
	completeFlag(command, "manager", a.completeManagers())
	completeFlag(command, "state", cobra.FixedCompletions(filter.State.Choices(), cobra.ShellCompDirectiveNoFileComp))
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		switch {
		case len(args) == 1:
			_, err = show(a, "job/get", params{"id": args[0]}, a.printJob)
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
	err := table("ID\tMANAGER\tNATIVE ID\tNAME\tSUBMITTED\tSTATE\tDETAIL", listing.Jobs, func(job resourcemgr.Job) []any {
		return []any{job.ID, job.Manager, cmp.Or(job.NativeID, "-"), fmt.Sprintf("%.30s", job.Name), moment(job.Submitted), job.State, fmt.Sprintf("%.80s", detail(job.Status, job.Tasks))}
	})
	if listing.Next != "" {
		notice("there are older jobs; raise --limit to see them")
	}
	return err
}

func (a *app) printJob(job resourcemgr.Job) error {
	rows := [][]any{
		{"id", job.ID}, {"name", job.Name}, {"manager", job.Manager}, {"native id", cmp.Or(job.NativeID, "-")},
		{"state", strings.TrimSpace(fmt.Sprint(job.State, " ", job.NativeState))}, {"detail", cmp.Or(detail(job.Status, job.Tasks), "-")},
		{"nodes", job.Nodes}, {"submitted", moment(job.Submitted)}, {"started", moment(job.Started)}, {"ended", moment(job.Ended)},
		{"cwd", cmp.Or(job.Cwd, "-")},
		{"folder", cmp.Or(job.Directory, "-")}, {"stdout", cmp.Or(job.Stdout, "-")}, {"stderr", cmp.Or(job.Stderr, "-")},
	}
	warn(job.Warnings)
	if err := table("", rows, func(row []any) []any { return row }); err != nil || job.Tasks == nil {
		return err
	}
	tasks, err := a.allTasks(a.ctx, job.ID)
	if err != nil {
		return err
	}
	return table("\nTASK\tSTATE\tNODES\tDETAIL", tasks, func(task resourcemgr.TaskStatus) []any {
		return []any{task.Task, task.State, task.Nodes, detail(task.Status, nil)}
	})
}

// allTasks reads all pages of an array's tasks.
func (a *app) allTasks(ctx context.Context, id string) (tasks []resourcemgr.TaskStatus, err error) {
	for cursor := ""; ; {
		page, err := callWithin[resourcemgr.TaskListing](ctx, a, "job/tasks", params{"id": id, "cursor": cursor, "limit": 10_000})
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, page.Tasks...)
		cursor = page.Next
		if cursor == "" {
			return tasks, nil
		}
	}
}

func (a *app) wait() *cobra.Command {
	command := &cobra.Command{Use: "wait [flags] ID", Short: "Wait for a job's end, and exit as run does", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeJobs()}
	task := taskFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		return a.whileWelcome(a.ctx, func(ctx context.Context) error {
			encoded, err := callWithin[json.RawMessage](ctx, a, "job/wait", params{"id": args[0], "task": task()})
			if err != nil {
				return err
			}
			job, err := present(a, encoded, func(resourcemgr.Job) error { return nil })
			if err != nil {
				return err
			}
			return conclude(job)
		})
	}
	return command
}

// controls returns the verbs that do one thing to each of several jobs.
func (a *app) controls() (commands []*cobra.Command) {
	for _, verb := range [][2]string{
		{"cancel", "End jobs"}, {"hold", "Keep queued jobs from starting"}, {"release", "Let held jobs start"},
		{"suspend", "Pause running jobs"}, {"resume", "Let suspended jobs go on"}, {"forget", "Delete ended jobs' records, and their folders unless they hold more"},
	} {
		command := &cobra.Command{Use: verb[0] + " [flags] ID...", Short: verb[1], Args: cobra.MinimumNArgs(1), ValidArgsFunction: a.completeJobs()}
		request, write := func(id string) params { return params{"id": id} }, printSummary
		if verb[0] == "forget" {
			force := command.Flags().Bool("force", false, "also forget live jobs, which go on")
			request = func(id string) params { return params{"id": id, "force": *force} }
			write = printForgotten
		} else {
			task := taskFlag(command)
			request = func(id string) params { return params{"id": id, "task": task()} }
		}
		command.RunE = func(_ *cobra.Command, ids []string) error { return a.forEach(ids, "job/"+verb[0], request, write) }
		commands = append(commands, command)
	}
	return commands
}

// forEach calls a method for several jobs at once, since each call may wait for its
// job, and prints the outcomes in order. It returns the last error.
func (a *app) forEach(ids []string, method string, request func(id string) params, write func(resourcemgr.Job) error) (last error) {
	if _, err := a.connect(); err != nil {
		return err
	}
	results, failures := make([]json.RawMessage, len(ids)), make([]error, len(ids))
	var calls errgroup.Group
	calls.SetLimit(8)
	for i, id := range ids {
		calls.Go(func() error {
			results[i], failures[i] = call[json.RawMessage](a, method, request(id))
			return nil
		})
	}
	_ = calls.Wait()
	for i, err := range failures {
		if err == nil {
			_, err = present(a, results[i], write)
		}
		if err != nil && last != nil {
			notice("%s", verbs.Replace(last.Error()))
		}
		last = cmp.Or(err, last)
	}
	return last
}

// printForgotten speaks only of what is left: a folder that was kept, or a damaged record that was set aside.
func printForgotten(job resourcemgr.Job) error {
	for _, kept := range job.Warnings {
		notice("%s", kept)
	}
	if job.Manager == "" {
		return printLine("job %s: %s", job.ID, job.Reason)
	}
	return nil
}

func (a *app) signal() *cobra.Command {
	command := &cobra.Command{Use: "signal [flags] ID SIGNAL", Short: "Send a signal, such as USR1, to a job", Args: cobra.ExactArgs(2)}
	command.ValidArgsFunction = func(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return a.completeJobs()(command, args, prefix)
		}
		return []string{"HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "KILL"}, cobra.ShellCompDirectiveNoFileComp
	}
	task := taskFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		_, err := show(a, "job/signal", params{"id": args[0], "signal": args[1], "task": task()}, printSummary)
		return err
	}
	return command
}

func (a *app) processes() *cobra.Command {
	command := &cobra.Command{Use: "processes [flags] ID", Short: "List the host and pid of each rank", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeJobs()}
	task := taskFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		_, err := show(a, "job/processes", params{"id": args[0], "task": task()}, func(result rpc.Processes) error {
			warn(result.Warnings)
			return table("RANK\tHOST\tPID", result.Processes, func(p resourcemgr.Process) []any { return []any{p.Rank, p.Host, p.PID} })
		})
		return err
	}
	return command
}

func (a *app) adopt() *cobra.Command {
	return &cobra.Command{
		Use: "adopt MANAGER NATIVE_ID", Short: "Track a job that was submitted elsewhere", Args: cobra.ExactArgs(2), ValidArgsFunction: a.completeManagers(),
		RunE: func(_ *cobra.Command, args []string) error {
			_, err := show(a, "job/adopt", params{"manager": args[0], "nativeId": args[1]}, func(job resourcemgr.Job) error {
				notice("%s", summary(job))
				return printLine("%s", job.ID)
			})
			return err
		},
	}
}

func (a *app) importScript() *cobra.Command {
	command := &cobra.Command{Use: "import [flags] SCRIPT", Short: "Turn a batch script into a launch", Args: cobra.ExactArgs(1)}
	manager := command.Flags().StringP("manager", "m", "", "the manager to read it for")
	name := command.Flags().String("save", "", "save it under this name in "+launch.ProjectFile+", instead of printing it")
	replace := command.Flags().Bool("replace", false, "with --save, change the saved launch if it exists")
	completeFlag(command, "manager", a.completeManagers())
	command.RunE = func(_ *cobra.Command, args []string) error {
		imported, err := show(a, "launch/import", params{"path": args[0], "manager": *manager}, func(imported struct {
			Launch   json.RawMessage
			Warnings []string
		}) error {
			if warn(imported.Warnings); *name != "" {
				return nil
			}
			return printJSON(imported.Launch)
		})
		if err != nil || *name == "" {
			return err
		}
		return a.saveImported(*name, imported.Launch, *replace)
	}
	return command
}

// saveImported keeps another launch of that name, which the user may have edited, unless it is told to replace that.
func (a *app) saveImported(name string, imported json.RawMessage, replace bool) error {
	project := findProject()
	saved, err := call[struct{ Launches map[string]json.RawMessage }](a, "launch/list", params{"directory": project, "name": name})
	if !replace && dataOf(err).Kind != "notFound" {
		if err != nil {
			return err
		}
		if !bytes.Equal(saved.Launches[name], imported) {
			return fmt.Errorf("%s has another launch %s; choose another name, or give --replace", launch.ProjectFile, name)
		}
	}
	_, err = call[rpc.Launches](a, "launch/save", params{"directory": project, "name": name, "launch": imported})
	return err
}
