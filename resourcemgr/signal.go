package resourcemgr

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// errNoNodeEntered marks a failure after which no rank has got the signal.
var errNoNodeEntered = errors.New("no rank was signalled")

// signal sends a signal to a job, or to one of its tasks.
//
// A scheduler signals the launcher too, which dies of it or passes it on a second time, and misses
// the ranks that came by ssh. So a launcher's ranks are signalled on their own nodes.
func (c *session) signal(ctx context.Context, r *record, task int, signal string) error {
	byScheduler := func() error { return c.control(ctx, definitions.Signal, r, task, signal) }
	if r.Launcher == "" || !c.sees(r) || !c.definition().Commands.Has(definitions.Enter) {
		return byScheduler()
	}
	launcher, err := c.service.Catalog.LoadKind("launcher", r.Launcher, definitions.Launcher)
	if err != nil {
		return err
	}
	if launcher.Run.RemoteShell {
		return c.signalRanks(ctx, r, task, signal)
	}

	// STOP and CONT do no harm twice, and a scheduler that sends them shows the job as suspended.
	if signal == "CONT" {
		if err := byScheduler(); err != nil && !fault.Is(err, fault.Unsupported) {
			return err
		}
	}
	err = c.signalRanks(ctx, r, task, signal)
	if errors.Is(err, errNoNodeEntered) {
		// Some sites let nobody into their nodes.
		return byScheduler()
	}
	if err == nil && signal == "STOP" {
		if err := byScheduler(); !fault.Is(err, fault.Unsupported) {
			return err
		}
	}
	return err
}

// nodeRanks are the ranks that a job, or one task of it, has on one node.
type nodeRanks struct {
	task int
	unit *lifecycle.Unit
	node string
	pids []int
}

// signalRanks signals every rank that runs, once. Its error names the nodes that were not reached.
func (c *session) signalRanks(ctx context.Context, r *record, task int, signal string) error {
	if err := c.checkNativeID(ctx, r, r.NativeID); err != nil {
		return err
	}
	nodes, err := c.ranksByNode(ctx, r, task)
	if err != nil {
		return err
	}
	failures := make([]error, len(nodes))
	var senders errgroup.Group
	senders.SetLimit(8)
	for i, ranks := range nodes {
		senders.Go(func() error {
			failures[i] = c.signalNode(ctx, r, ranks, signal)
			return nil
		})
	}
	_ = senders.Wait()

	var missed []string
	for i, failure := range failures {
		if failure != nil {
			missed = append(missed, fmt.Sprintf("%s (%v)", nodes[i].node, failure))
		}
	}
	list := strings.Join(missed, ", ")
	switch len(missed) {
	case 0:
		return nil
	case len(nodes):
		return fault.New(fault.Unreachable, "%w, since the nodes of job %s cannot be entered: %s", errNoNodeEntered, r.ID, list)
	}
	return fault.New(fault.Unreachable, "%s has reached the ranks of job %s, except for those on %s", signal, r.ID, list)
}

// ranksByNode fails while a launcher is still starting ranks, which would miss the signal.
// A task that is still in its setup has one entry, without a node.
func (c *session) ranksByNode(ctx context.Context, r *record, task int) ([]nodeRanks, error) {
	var nodes []nodeRanks
	for index, unit := range r.units() {
		if (task != NoTask && task != index) || !transitions[definitions.Signal].applies(unit) {
			continue
		}
		processes, err := c.service.Processes(ctx, r.ID, index)
		if err != nil {
			return nil, err
		}
		if len(processes) == 0 {
			nodes = append(nodes, nodeRanks{task: index})
			continue
		}
		if len(processes) < r.Ranks {
			return nil, fault.New(fault.Conflict, "job %s runs %d of its %d ranks, so no signal was sent; try again once all have started",
				r.ID, len(processes), r.Ranks)
		}
		pids := map[string][]int{}
		for _, process := range processes {
			pids[process.Host] = append(pids[process.Host], process.PID)
		}
		for _, node := range slices.Sorted(maps.Keys(pids)) {
			nodes = append(nodes, nodeRanks{task: index, unit: unit, node: node, pids: pids[node]})
		}
	}
	return nodes, nil
}

func (c *session) signalNode(ctx context.Context, r *record, ranks nodeRanks, signal string) error {
	if ranks.node == "" {
		return c.control(ctx, definitions.Signal, r, ranks.task, signal)
	}
	script := jobscript.Path(r.Directory, "ranks", ranks.task) + "/signal." + rand.Text()
	code := jobscript.SignalScript(r.Directory, ranks.task, signal, ranks.pids)
	if err := c.host.Write(ctx, host.File{Path: script, Data: []byte(code)}); err != nil {
		return err
	}
	// One that stays goes with the job's folder.
	defer func() { _ = c.host.Remove(ctx, script) }()

	variables := r.variables(ranks.task, ranks.unit)
	variables.Node, variables.JobScript = ranks.node, shell.Word(script)
	command, err := c.render(ctx, definitions.Enter, variables)
	if err != nil {
		return err
	}
	command.Stdin = script
	var output bytes.Buffer
	result, err := c.host.Run(ctx, command, &output)
	if err != nil {
		return err
	}
	if !strings.HasSuffix(strings.TrimSpace(output.String()), jobscript.SignalSent) {
		return fmt.Errorf("exit code %d: %s", result.ExitCode, strings.TrimSpace(result.Stderr))
	}
	return nil
}
