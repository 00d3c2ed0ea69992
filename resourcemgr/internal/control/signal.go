package control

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
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// errNoNodeEntered marks a failure after which no rank has got the signal.
var errNoNodeEntered = errors.New("no rank was signalled")

// signal sends a signal to a job, or to one of its tasks.
func (c *Controller) signal(ctx context.Context, m *monitor.Monitor, r *records.Record, task int, signal string) error {
	if signal == "TERM" || signal == m.SchedulerOf(r).Definition.Script.StopSignal {
		// The job's end must not be taken for a cancel. This comes first, since another process may see it at once.
		_, err := m.Update(r, func(r *records.Record) {
			r.Each(task, func(u *lifecycle.Unit) { u.Signalled = u.Signalled || takesSignals(u) })
		})
		if err != nil {
			return err
		}
	}
	s := signalling{monitor: m, finder: c.Ranks, job: r, task: task, signal: signal}
	if !m.Sees(r) || !m.SchedulerOf(r).Has(definitions.Enter) {
		return s.byScheduler(ctx)
	}
	if r.Launcher == "" {
		if s.passesOverWrapper() {
			return s.onNodesOrByScheduler(ctx)
		}
		return s.byScheduler(ctx)
	}
	// A scheduler signals the launcher too, which dies of it or passes it on a second time, and misses
	// the ranks that came by ssh. So a launcher's ranks are signalled on their own nodes.
	launcher, err := c.Catalog.LoadKind("launcher", r.Launcher, definitions.Launcher)
	if err != nil {
		return err
	}
	if launcher.Run.RemoteShell {
		return s.onNodes(ctx)
	}
	return s.onNodesOrByScheduler(ctx)
}

func takesSignals(u *lifecycle.Unit) bool { return transitions[definitions.Signal].applies(u) }

// signalling is one signal on its way to a job, or to one of its tasks.
type signalling struct {
	monitor *monitor.Monitor
	finder  Ranks
	job     *records.Record
	task    int
	signal  string
}

// passesOverWrapper reports whether the signal is for a wrapped program alone. A scheduler would also signal the
// wrapper, which dies of it or passes it on a second time.
func (s signalling) passesOverWrapper() bool {
	forWholeJob := []string{"TERM", "KILL", "STOP", "CONT", s.monitor.SchedulerOf(s.job).Definition.Script.StopSignal}
	return s.job.Wrapped.Program != "" && !s.job.Opaque && !slices.Contains(forWholeJob, s.signal)
}

func (s signalling) byScheduler(ctx context.Context) error {
	return act(ctx, s.monitor, definitions.Signal, s.job, s.task, s.signal)
}

// onNodesOrByScheduler is for ranks that the scheduler knows of.
// STOP and CONT do no harm twice, and a scheduler that sends them shows the job as suspended.
func (s signalling) onNodesOrByScheduler(ctx context.Context) error {
	if s.signal == "CONT" {
		if err := s.byScheduler(ctx); err != nil && !fault.Is(err, fault.Unsupported) {
			return err
		}
	}
	err := s.onNodes(ctx)
	if errors.Is(err, errNoNodeEntered) {
		// Some sites let nobody into their nodes.
		return s.byScheduler(ctx)
	}
	if err == nil && s.signal == "STOP" {
		if err := s.byScheduler(ctx); !fault.Is(err, fault.Unsupported) {
			return err
		}
	}
	return err
}

// nodeRanks are the ranks that a job, or one task of it, has on one node.
type nodeRanks struct {
	task     int
	nativeID string
	node     string
	pids     []int
}

// onNodes signals every rank that runs, once. Its error names the nodes that were not reached.
func (s signalling) onNodes(ctx context.Context) error {
	if err := s.monitor.CheckNativeID(ctx, s.job, s.job.NativeID); err != nil {
		return err
	}
	nodes, err := s.ranksByNode(ctx)
	if err != nil {
		return err
	}
	failures := make([]error, len(nodes))
	var senders errgroup.Group
	senders.SetLimit(8)
	for i, on := range nodes {
		senders.Go(func() error {
			failures[i] = s.onNode(ctx, on)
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
		return fault.New(fault.Unreachable,
			"%w, since the nodes of job %s cannot be entered: %s", errNoNodeEntered, s.job.ID, list)
	}
	return fault.New(fault.Unreachable,
		"%s has reached the ranks of job %s, except for those on %s", s.signal, s.job.ID, list)
}

// ranksByNode fails while a launcher is still starting ranks, which would miss the signal.
// A task that is still in its setup has one entry, without a node.
func (s signalling) ranksByNode(ctx context.Context) ([]nodeRanks, error) {
	var nodes []nodeRanks
	for task, unit := range s.job.Units() {
		if (s.task != records.NoTask && s.task != task) || !takesSignals(unit) {
			continue
		}
		processes, err := s.finder.Processes(ctx, s.job.ID, task)
		if err != nil {
			return nil, err
		}
		if len(processes) == 0 {
			nodes = append(nodes, nodeRanks{task: task})
			continue
		}
		if len(processes) < s.job.Ranks {
			return nil, fault.New(fault.Conflict,
				"job %s runs %d of its %d ranks, so no signal was sent; try again once all have started",
				s.job.ID, len(processes), s.job.Ranks)
		}
		pids := map[string][]int{}
		for _, process := range processes {
			pids[process.Host] = append(pids[process.Host], process.PID)
		}
		for _, node := range slices.Sorted(maps.Keys(pids)) {
			nodes = append(nodes, nodeRanks{task: task, nativeID: unit.NativeID, node: node, pids: pids[node]})
		}
	}
	return nodes, nil
}

func (s signalling) onNode(ctx context.Context, on nodeRanks) error {
	m, r := s.monitor, s.job
	if on.node == "" {
		return act(ctx, m, definitions.Signal, r, on.task, s.signal)
	}
	script := jobscript.Path(r.Directory, "ranks", on.task) + "/signal." + rand.Text()
	code := jobscript.SignalScript(r.Directory, on.task, s.signal, r.Wrapped, on.pids)
	if err := m.Host.Write(ctx, host.File{Path: script, Data: []byte(code)}); err != nil {
		return err
	}
	// A script that stays goes with the job's folder.
	defer func() { _ = m.Host.Remove(ctx, script) }()

	var stdout bytes.Buffer
	result, err := m.SchedulerOf(r).RunOnNode(ctx, m.Target(r, on.task, on.nativeID), on.node, script, &stdout)
	if err != nil {
		return err
	}
	if !strings.HasSuffix(strings.TrimSpace(stdout.String()), jobscript.SignalSent) {
		return fmt.Errorf("exit code %d: %s", result.ExitCode, strings.TrimSpace(result.Stderr))
	}
	return nil
}
