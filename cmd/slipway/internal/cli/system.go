package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"slipway/definitions/document"
	"slipway/resourcemgr"
	"slipway/resourcemgr/usage"
	"slipway/rpc"
)

// cluster returns the manager that was named, or else the user's only cluster, or else local.
func (a *app) cluster(named ...string) (string, error) {
	if name := cmp.Or(named...); name != "" {
		return name, nil
	}
	found, err := call[rpc.Managers](a, "manager/list", nil)
	switch {
	case err != nil:
		return "", err
	case len(found.Managers) > 2:
		return "", fmt.Errorf("there are several managers; name one, such as %s", found.Managers[1].Name)
	}
	return found.Managers[len(found.Managers)-1].Name, nil
}

func (a *app) systemCommand(verb, short string, write func(resourcemgr.System) error) *cobra.Command {
	command := &cobra.Command{
		Use:               verb + " [flags] [MANAGER]",
		Short:             short,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeManagers(),
	}
	manager := command.Flags().StringP("manager", "m", "", "the manager; by default your only cluster")
	completeFlag(command, "manager", a.completeManagers())
	command.RunE = func(_ *cobra.Command, args []string) error {
		name, err := a.cluster(append(args, *manager)...)
		if err != nil {
			return err
		}
		_, err = show(a, "manager/"+verb, params{"name": name}, write)
		return err
	}
	return command
}

func (a *app) queues() *cobra.Command {
	return a.systemCommand("queues", "List a manager's queues", func(system resourcemgr.System) error {
		return table("QUEUE\tSTATE\tRUNNING\tQUEUED\tMAX WALLTIME", system.Queues, func(q resourcemgr.Queue) []any {
			if q.Default {
				q.Name += " (default)"
			}
			return []any{q.Name, cmp.Or(q.State, "-"), q.Running, q.Queued, limitCell(q.MaxWalltime)}
		})
	})
}

func limitCell(limit document.Duration) string {
	length := time.Duration(limit)
	if length == 0 {
		return "-"
	}
	return fmt.Sprintf("%d:%02d:%02d", length/time.Hour, length/time.Minute%60, length/time.Second%60)
}

func (a *app) systemJobs(manager string) error {
	name, err := a.cluster(manager)
	if err != nil {
		return err
	}
	_, err = show(a, "manager/jobs", params{"name": name}, func(system resourcemgr.System) error {
		const heading = "NATIVE ID\tUSER\tQUEUE\tNAME\tSTATE\tSUBMITTED\tSTART\tLIMIT\tCORES\tNODES\tREASON"
		return table(heading, system.Jobs, func(job resourcemgr.SystemJob) []any {
			start := timeCell(job.Started)
			if !job.ExpectedStart.IsZero() {
				start = "about " + timeCell(job.ExpectedStart)
			}
			return []any{
				job.Key, cmp.Or(job.User, "-"), job.Queue, fmt.Sprintf("%.30s", job.Name), job.State,
				timeCell(job.Submitted), start, limitCell(job.Walltime), job.Cores, job.Nodes, job.Reason,
			}
		})
	})
	return err
}

// systemJob prints all that the scheduler says of anybody's job.
func (a *app) systemJob(manager, key string) error {
	name, err := a.cluster(manager)
	if err != nil {
		return err
	}
	_, err = show(a, "manager/jobDetails", params{"name": name, "job": key}, func(job rpc.SystemJobDetails) error {
		var rows [][]any
		for _, detail := range job.Details {
			for line := range strings.SplitSeq(detail.Value, "\n") {
				rows = append(rows, []any{detail.Name, line})
				detail.Name = ""
			}
		}
		return table("", rows, func(row []any) []any { return row })
	})
	return err
}

func (a *app) nodes() *cobra.Command {
	var long *bool
	var color *string
	command := a.systemCommand("nodes", "Draw a map of a manager's nodes", func(system resourcemgr.System) error {
		width, _, err := term.GetSize(int(os.Stdout.Fd()))
		colored := *color == "always" || (*color == "auto" && err == nil && os.Getenv("NO_COLOR") == "")
		//nolint:forbidigo // The map has colours of its own, and makes the nodes' names printable.
		_, err = fmt.Print(nodeMap(system.Nodes, cmp.Or(max(width, 0), 80), colored))
		if err != nil || (!*long && len(system.Nodes) > 16) {
			return err
		}
		return table("\nNODE\tSTATE\tCORES\tGPUS\tLOAD\tMEMORY\tGIVEN\tFREE\tJOBS:CORES\tREASON", system.Nodes, nodeRow)
	})
	long = command.Flags().BoolP("long", "l", false, "add a row for each node, however many there are")
	color = command.Flags().String("color", "auto", "auto, always or never")
	command.Args = cobra.MatchAll(command.Args, func(*cobra.Command, []string) error {
		*color = strings.ToLower(*color)
		if !slices.Contains([]string{"auto", "always", "never"}, *color) {
			return fmt.Errorf("--color must be auto, always or never, not %s", *color)
		}
		return nil
	})
	return command
}

func nodeRow(node resourcemgr.Node) []any {
	load, memory := "-", "-"
	if node.Load != nil {
		load = fmt.Sprintf("%.2f", *node.Load)
	}
	if node.Memory > 0 {
		memory = usage.Bytes(node.Memory)
	}
	var jobs []string
	for _, job := range node.Shares {
		if job.Cores > 0 {
			job.Job += fmt.Sprint(":", job.Cores)
		}
		jobs = append(jobs, job.Job)
	}
	return []any{
		node.Name, node.State, share(node.CoresUsed, node.Cores), share(node.GPUsUsed, node.GPUs),
		load, memory, bytesCell(node.MemoryUsed), bytesCell(node.MemoryFree), jobs, node.Reason,
	}
}

func bytesCell(bytes *int64) string {
	if bytes == nil {
		return "-"
	}
	return usage.Bytes(*bytes)
}

func share(used, total *int) string {
	if total == nil || *total == 0 {
		return "-"
	}
	return cell(used) + "/" + cell(total)
}
