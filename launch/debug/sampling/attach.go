package sampling

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway/launch/debug"
	"slipway/launch/debug/jobrelays"
	"slipway/launch/debug/relay"
)

// attachAndSample attaches to each process for a moment. A rank that fails has a sample that says why.
func attachAndSample(ctx context.Context, access *jobrelays.Access, variables bool) ([]relay.Sample, error) {
	sampler := &debug.Sampler{Targets: access.Targets, Variables: variables}
	hub, err := access.OpenHub(ctx, sampler.Arrived)
	if err != nil {
		return nil, err
	}
	defer hub.Close()

	failures := make([]error, len(access.Nodes))
	var nodes errgroup.Group
	nodes.SetLimit(nodesAtOnce)
	for i, node := range access.Nodes {
		nodes.Go(func() error {
			failures[i] = enter(ctx, hub, node)
			return ctx.Err()
		})
	}
	if err := nodes.Wait(); err != nil {
		return nil, err
	}

	var samples []relay.Sample
	for i, node := range access.Nodes {
		for _, rank := range node.Ranks {
			sample, known := sampler.Sample(rank)
			if !known {
				sample = relay.Sample{Rank: rank, Error: fmt.Sprintf("on %s: %v", node.Name, failures[i])}
			}
			if sample.Error != "" {
				sample.Error = access.Debugger.Explain(sample.Error)
			}
			samples = append(samples, sample)
		}
	}
	return samples, nil
}

// enter runs the relays of a node to their end. It returns the reason to give for a rank there that has no sample.
func enter(ctx context.Context, hub *debug.Hub, node jobrelays.Node) error {
	ended := make(chan error, 1)
	go func() { ended <- hub.Enter(node.Command) }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-ended:
		return cmp.Or(err, jobrelays.ErrRelayEnded)
	case <-time.After(sampleTimeout):
		return fmt.Errorf("no answer within %v", sampleTimeout)
	}
}
