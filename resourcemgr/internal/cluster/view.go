// Package cluster is the view of a manager's queues, its nodes and everybody's jobs.
package cluster

import (
	"context"
	"time"

	"slipway/definitions/document"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
)

// Queue is a queue or partition.
type Queue struct {
	Name        string            `json:"name"`
	State       string            `json:"state,omitempty" jsonschema:"open; closed, which takes no new jobs; or stopped, which starts none."`
	NativeState string            `json:"nativeState,omitempty"`
	Default     bool              `json:"default,omitempty"`
	Running     *int              `json:"running,omitempty"`
	Queued      *int              `json:"queued,omitempty"`
	MaxWalltime document.Duration `json:"maxWalltime,omitempty"`
}

// NodeState says whether a node has room for jobs.
type NodeState string

// Choices lists the states, in the order of a legend.
func (NodeState) Choices() []string {
	return []string{"idle", "mixed", "busy", "offline", "down", "unknown"}
}

// Node is a compute node.
type Node struct {
	Name        string    `json:"name"`
	State       NodeState `json:"state"`
	NativeState string    `json:"nativeState,omitempty"`
	Reason      string    `json:"reason,omitempty"`
	Cores       *int      `json:"cores,omitempty"`
	CoresUsed   *int      `json:"coresUsed,omitempty"`
	GPUs        *int      `json:"gpus,omitempty"`
	GPUsUsed    *int      `json:"gpusUsed,omitempty"`
	Memory      int64     `json:"memory,omitempty" jsonschema:"In bytes."`
	MemoryUsed  *int64    `json:"memoryUsed,omitempty" jsonschema:"The bytes that are given to jobs."`
	MemoryFree  *int64    `json:"memoryFree,omitempty" jsonschema:"The bytes that the node measures as free."`
	Load        *float64  `json:"load,omitempty" jsonschema:"Its load average."`
	Jobs        []string  `json:"jobs,omitempty" jsonschema:"Native ids."`
	Shares      []Share   `json:"shares,omitempty" jsonschema:"Its cores by job."`
	Queues      []string  `json:"queues,omitempty"`

	Own          bool     `json:"own,omitempty" jsonschema:"It has a job of this user's."`
	UsedFraction *float64 `json:"usedFraction,omitempty" jsonschema:"How full it is, from 0 to 1."`
	Description  string   `json:"description" jsonschema:"All of this in one line."`
}

// Share is what one job has of a node.
type Share struct {
	Job   string `json:"job" jsonschema:"The job's key, or its native id if the job is not listed."`
	Cores int    `json:"cores,omitempty"`
	User  string `json:"user,omitempty"`
	Own   bool   `json:"own,omitempty"`
}

// SystemJob is anybody's job, as the scheduler tells of it.
type SystemJob struct {
	Key         string   `json:"key" jsonschema:"The nativeId, with [task] after it for tasks of an array."`
	NativeID    string   `json:"nativeId"`
	Task        string   `json:"task,omitempty" jsonschema:"For tasks of an array, an index or a range."`
	ID          string   `json:"id,omitempty" jsonschema:"Slipway's id, if it tracks the job."`
	Name        string   `json:"name,omitempty"`
	User        string   `json:"user,omitempty"`
	Own         bool     `json:"own,omitempty" jsonschema:"It is this user's, whether or not Slipway tracks it."`
	Queue       string   `json:"queue,omitempty"`
	State       string   `json:"state"`
	NativeState string   `json:"nativeState,omitempty"`
	Reason      string   `json:"reason,omitempty"`
	Nodes       []string `json:"nodes,omitempty"`
	Cores       *int     `json:"cores,omitempty"`

	Submitted     time.Time         `json:"submitted,omitzero"`
	Started       time.Time         `json:"started,omitzero"`
	ExpectedStart time.Time         `json:"expectedStart,omitzero" jsonschema:"For a queued job, the scheduler's estimate."`
	Walltime      document.Duration `json:"walltime,omitempty" jsonschema:"Its time limit."`
}

// Monitors connects to managers.
type Monitors interface {
	Connect(ctx context.Context, manager string, why managers.Occasion) (*monitor.Monitor, error)
	Running(manager string) *monitor.Monitor
}

// Managers tells why a manager does not run.
type Managers interface {
	Describe(name string) (managers.Manager, error)
}

// View looks at clusters. It has no state of its own.
type View struct {
	monitors Monitors
	managers Managers
}

// NewView returns a View.
func NewView(monitors Monitors, registry Managers) *View {
	return &View{monitors: monitors, managers: registry}
}

// Queues lists a manager's queues.
func (v *View) Queues(ctx context.Context, manager string) ([]Queue, error) {
	s, err := v.connect(ctx, manager)
	if err != nil {
		return nil, err
	}
	return s.queues(ctx)
}

// Nodes lists a manager's nodes, by name.
func (v *View) Nodes(ctx context.Context, manager string) ([]Node, error) {
	s, err := v.connect(ctx, manager)
	if err != nil {
		return nil, err
	}
	return s.nodes(ctx)
}

// Jobs lists the live jobs of all users, with this user's first.
func (v *View) Jobs(ctx context.Context, manager string) ([]SystemJob, error) {
	s, err := v.connect(ctx, manager)
	if err != nil {
		return nil, err
	}
	return s.jobs(ctx)
}

func (v *View) connect(ctx context.Context, manager string) (*snapshot, error) {
	m, err := v.monitors.Connect(ctx, manager, managers.OnRequest)
	if err != nil {
		return nil, err
	}
	return &snapshot{monitor: m}, nil
}
