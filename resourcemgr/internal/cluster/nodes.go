package cluster

import (
	"cmp"
	"context"
	"slices"

	"slipway/definitions"
	"slipway/definitions/natural"
	"slipway/resourcemgr/lifecycle"
)

func (s *snapshot) nodes(ctx context.Context) ([]Node, error) {
	listed, _, err := s.listMerged(ctx, definitions.Nodes)
	if err != nil {
		return nil, err
	}
	s.askForLoad(ctx, listed)
	slices.SortFunc(listed, func(a, b *definitions.Record) int { return natural.Compare(a.Name, b.Name) })
	placed := placeJobs(s.listedJobs)
	nodes := make([]Node, len(listed))
	for i, r := range listed {
		nodes[i] = newNode(r, placed)
	}
	if slices.ContainsFunc(nodes, lacksShares) {
		s.askForShares(ctx, nodes)
	}
	for i := range nodes {
		nodes[i].Description = describeNode(&nodes[i])
	}
	return nodes, nil
}

// askAlso runs a command, if there is one, that only adds to the view. A site may forbid it, and the rest then holds.
func (s *snapshot) askAlso(ctx context.Context, command string, emit func(definitions.Record)) {
	if source := s.monitor.Scheduler(); source.Has(command) {
		_ = source.List(ctx, command, emit)
	}
}

// askForLoad fills in what the list of nodes lacks.
func (s *snapshot) askForLoad(ctx context.Context, listed []*definitions.Record) {
	byName := map[string]*definitions.Record{}
	for _, r := range listed {
		byName[r.Name] = r
	}
	s.askAlso(ctx, definitions.NodeLoad, func(more definitions.Record) {
		if r := byName[more.Name]; r != nil {
			fill(r, &more)
		}
	})
}

// placement is the listed jobs, by each of their nodes and by the id that the scheduler has printed.
type placement struct {
	onNode map[string][]placedJob
	byID   map[string]*listedJob
}

// placedJob is a job on one node. cores is 0 if the job's record does not tell.
type placedJob struct {
	*listedJob
	cores int
}

func placeJobs(jobs []*listedJob) placement {
	p := placement{onNode: map[string][]placedJob{}, byID: map[string]*listedJob{}}
	for _, job := range jobs {
		if len(job.Nodes) == 0 {
			continue
		}
		p.byID[job.printedID] = job
		for _, node := range job.Nodes {
			cores := job.shares[node]
			if cores == 0 && len(job.Nodes) == 1 && job.Cores != nil {
				cores = *job.Cores
			}
			p.onNode[node] = append(p.onNode[node], placedJob{job, cores})
		}
	}
	return p
}

func newNode(r *definitions.Record, placed placement) Node {
	node := Node{
		Name:        r.Name,
		State:       NodeState(cmp.Or(r.State, "unknown")),
		NativeState: r.NativeState,
		Reason:      r.Reason,
		Cores:       r.Cores,
		CoresUsed:   r.CoresUsed,
		GPUs:        r.GPUs,
		GPUsUsed:    r.GPUsUsed,
		Memory:      r.Memory,
		MemoryUsed:  r.MemoryUsed,
		MemoryFree:  r.MemoryFree,
		Load:        r.Load,
		Jobs:        r.Jobs,
		Queues:      r.Queues,
	}
	// A node that names its jobs has them all, also where the site hides others' from the list of jobs.
	for _, id := range r.Jobs {
		node.Shares = append(node.Shares, newShare(id, placed.byID[id], r.Shares[id]))
	}
	if len(r.Jobs) == 0 {
		here := placed.onNode[r.Name]
		for _, job := range here {
			node.Jobs = union(node.Jobs, job.NativeID)
			job.cores = cmp.Or(r.Shares[job.printedID], job.cores)
			// A job that is alone on a node has all the cores that are in use.
			if job.cores == 0 && len(here) == 1 && job.State == string(lifecycle.Running) && r.CoresUsed != nil {
				job.cores = *r.CoresUsed
			}
			node.Shares = append(node.Shares, newShare(job.printedID, job.listedJob, job.cores))
		}
	}
	node.Own = slices.ContainsFunc(node.Shares, func(share Share) bool { return share.Own })
	node.UsedFraction = usedFraction(&node)
	return node
}

// newShare returns the share of the job with an id. job is nil if it is not listed.
func newShare(id string, job *listedJob, cores int) Share {
	if job == nil {
		return Share{Job: id, Cores: cores}
	}
	return Share{Job: job.Key, Cores: cores, User: job.User, Own: job.Own}
}

func usedFraction(node *Node) *float64 {
	switch {
	case node.Cores != nil && *node.Cores > 0 && node.CoresUsed != nil:
		return new(min(float64(*node.CoresUsed)/float64(*node.Cores), 1))
	case node.State == "busy":
		return new(1.0)
	case node.State == "idle":
		return new(0.0)
	}
	return nil
}

func lacksShares(node Node) bool {
	return slices.ContainsFunc(node.Shares, func(share Share) bool { return share.Cores == 0 })
}

// askForShares fills in the cores that the lists of nodes and jobs have left open.
func (s *snapshot) askForShares(ctx context.Context, nodes []Node) {
	byJob := map[string]map[string]int{}
	s.askAlso(ctx, definitions.JobShares, func(r definitions.Record) { byJob[keyOf(&r)] = r.Shares })
	for _, node := range nodes {
		for i, share := range node.Shares {
			node.Shares[i].Cores = cmp.Or(share.Cores, byJob[share.Job][node.Name])
		}
	}
}
