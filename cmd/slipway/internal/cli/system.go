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

	"slipway/resourcemgr"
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
	command := &cobra.Command{Use: verb + " [flags] [MANAGER]", Short: short, Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeManagers()}
	manager := command.Flags().StringP("manager", "m", "", "the manager; by default your only cluster")
	completeFlag(command, "manager", a.completeManagers())
	command.RunE = func(_ *cobra.Command, args []string) error {
		name, err := a.cluster(append(args, *manager)...)
		if err == nil {
			_, err = show(a, "manager/"+verb, params{"name": name}, write)
		}
		return err
	}
	return command
}

func (a *app) queues() *cobra.Command {
	return a.systemCommand("queues", "List a manager's queues", func(system resourcemgr.System) error {
		return table("QUEUE\tSTATE\tRUNNING\tQUEUED\tMAX WALLTIME", system.Queues, func(q resourcemgr.Queue) []any {
			limit := "-"
			if length := time.Duration(q.MaxWalltime); length > 0 {
				limit = fmt.Sprintf("%d:%02d:%02d", length/time.Hour, length/time.Minute%60, length/time.Second%60)
			}
			if q.Default {
				q.Name += " (default)"
			}
			return []any{q.Name, cmp.Or(q.State, "-"), q.Running, q.Queued, limit}
		})
	})
}

func (a *app) systemJobs(manager string) error {
	name, err := a.cluster(manager)
	if err != nil {
		return err
	}
	_, err = show(a, "manager/jobs", params{"name": name}, func(system resourcemgr.System) error {
		return table("NATIVE ID\tUSER\tQUEUE\tNAME\tSTATE\tNODES\tREASON", system.Jobs, func(job resourcemgr.SystemJob) []any {
			if job.Task != "" {
				job.NativeID += "[" + job.Task + "]"
			}
			return []any{job.NativeID, cmp.Or(job.User, "-"), job.Queue, fmt.Sprintf("%.30s", job.Name), job.State, job.Nodes, job.Reason}
		})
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
		return table("\nNODE\tSTATE\tCORES\tGPUS\tJOBS\tREASON", system.Nodes, func(n resourcemgr.Node) []any {
			return []any{n.Name, n.State, share(n.CoresUsed, n.Cores), share(n.GPUsUsed, n.GPUs), n.Jobs, n.Reason}
		})
	})
	long = command.Flags().BoolP("long", "l", false, "add a row for each node, however many there are")
	color = command.Flags().String("color", "auto", "auto, always or never")
	command.Args = cobra.MatchAll(command.Args, func(*cobra.Command, []string) error {
		if *color = strings.ToLower(*color); !slices.Contains([]string{"auto", "always", "never"}, *color) {
			return fmt.Errorf("--color must be auto, always or never, not %s", *color)
		}
		return nil
	})
	return command
}

func share(used, total *int) string {
	if total == nil || *total == 0 {
		return "-"
	}
	return cell(used) + "/" + cell(total)
}

// nodeStyle is how a state is drawn. The marks differ, so that the map reads without colour too.
type nodeStyle struct{ state, mark, color string }

var nodeStyles = []nodeStyle{
	{"idle", ".", "32"}, {"mixed", "+", "33"}, {"busy", "#", "34"}, {"offline", "o", "35"}, {"down", "X", "1;31"}, {"unknown", "?", "37"},
}

// nodeMap draws a mark for each node, in tens. Each row starts with the name of its first node.
func nodeMap(nodes []resourcemgr.Node, width int, colored bool) string {
	marks, counts := map[string]string{}, map[string]int{}
	for _, style := range nodeStyles {
		if marks[style.state] = style.mark; colored {
			marks[style.state] = "\x1b[" + style.color + "m" + style.mark + "\x1b[0m"
		}
	}
	var label, cores, used int
	for _, node := range nodes {
		label = max(label, len(node.Name))
		if counts[node.State]++; node.Cores != nil && node.CoresUsed != nil {
			cores, used = cores+*node.Cores, used+*node.CoresUsed
		}
	}
	var out strings.Builder
	for row := range slices.Chunk(nodes, 10*min(max((width-label-1)/11, 1), 10)) {
		fmt.Fprintf(&out, "%-*s", label, printable(row[0].Name))
		for i, node := range row {
			if i%10 == 0 {
				out.WriteByte(' ')
			}
			out.WriteString(cmp.Or(marks[node.State], marks["unknown"]))
		}
		out.WriteByte('\n')
	}
	var legend []string
	for _, style := range nodeStyles {
		if counts[style.state] > 0 {
			legend = append(legend, fmt.Sprintf("%s %d %s", marks[style.state], counts[style.state], style.state))
		}
	}
	return fmt.Sprintf("%s\n%s   %d of %d cores in use\n", out.String(), strings.Join(legend, "   "), used, cores)
}
