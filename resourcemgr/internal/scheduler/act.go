package scheduler

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"strings"

	"slipway/definitions"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
)

// Target is the one job, or task, that a command acts on. The caller has checked that its native id is still its own.
type Target struct {
	NativeID, Cluster string
	// Task is jobscript.NoTask for the job as a whole.
	Task int
	// Folder is the last element of Directory. An adopted job has neither.
	Folder, Directory string
}

func (t Target) variables() definitions.Variables {
	variables := definitions.Variables{
		NativeID:  t.NativeID,
		Cluster:   t.Cluster,
		Root:      shell.Word(strings.TrimSuffix(t.Directory, "/"+t.Folder)),
		Folder:    t.Folder,
		Directory: shell.Word(t.Directory),
	}
	if t.Task != jobscript.NoTask {
		variables.Task = strconv.Itoa(t.Task)
	}
	return variables
}

// Act cancels, holds, releases, suspends, resumes or signals a job. gone is whether the scheduler no longer knows it.
func (s *Scheduler) Act(ctx context.Context, command string, target Target, signal string) (gone bool, err error) {
	variables := target.variables()
	variables.Signal = signal
	verdict, err := s.ask(ctx, command, variables, ignore)
	return verdict.Meaning == definitions.Gone, err
}

// SearchesPerNode reports whether Processes must be called for each of a job's nodes.
func (s *Scheduler) SearchesPerNode() bool {
	command := s.Definition.Commands.Get(definitions.Processes)
	return command != nil && command.PerNode
}

// Processes lists the processes that may be a job's: on one node, or with "" on all.
func (s *Scheduler) Processes(ctx context.Context, target Target, node string) (listed []definitions.Record, err error) {
	variables := target.variables()
	variables.Node = node
	_, err = s.ask(ctx, definitions.Processes, variables, func(process definitions.Record) {
		process.Host = cmp.Or(node, process.Host)
		listed = append(listed, process)
	})
	return listed, err
}

// EnterCommand returns the command that starts a shell on one of a job's nodes.
// That shell reads its commands from standard input, or from script, which must have the same.
func (s *Scheduler) EnterCommand(ctx context.Context, target Target, node string, script shell.Word) (host.Command, error) {
	variables := target.variables()
	variables.Node, variables.JobScript = node, script
	return s.render(ctx, definitions.Enter, variables)
}

// RunOnNode runs a script, which is on the host, on one of a job's nodes.
func (s *Scheduler) RunOnNode(
	ctx context.Context, target Target, node, script string, stdout io.Writer,
) (host.Result, error) {
	command, err := s.EnterCommand(ctx, target, node, shell.Word(script))
	if err != nil {
		return host.Result{}, err
	}
	command.Stdin = script
	return s.host.Run(ctx, command, stdout)
}
