package scheduler

import (
	"context"

	"slipway/definitions"
)

// List runs a command that is about no particular job, such as that for the queues or the nodes.
func (s *Scheduler) List(ctx context.Context, command string, emit func(definitions.Record)) error {
	_, err := s.ask(ctx, command, definitions.Variables{}, emit)
	return err
}

// Details runs the command jobDetails for anybody's job. task may be empty.
func (s *Scheduler) Details(ctx context.Context, nativeID, task string, emit func(definitions.Record)) error {
	_, err := s.ask(ctx, definitions.JobDetails, definitions.Variables{NativeID: nativeID, Task: task}, emit)
	return err
}

// Detect reports whether the host has this scheduler.
func (s *Scheduler) Detect(ctx context.Context) (found bool) {
	// Only a record counts, however the command ends.
	_ = s.List(ctx, definitions.Detect, func(definitions.Record) { found = true })
	return found
}

// Ping runs a command that shows whether the scheduler answers. asked is false if the definition has none.
func (s *Scheduler) Ping(ctx context.Context) (asked bool, err error) {
	for _, command := range []string{definitions.Queues, definitions.Detect} {
		if s.Has(command) {
			return true, s.List(ctx, command, ignore)
		}
	}
	return false, nil
}

// RequeueCodes returns the exit codes on which a cluster puts a job back in the queue.
func (s *Scheduler) RequeueCodes(ctx context.Context, cluster string) (codes []int, err error) {
	_, err = s.ask(ctx, definitions.RequeueCodes, definitions.Variables{Cluster: cluster}, func(r definitions.Record) {
		if ranges, err := definitions.ParseArray(r.ExitCodes); err == nil {
			codes = append(codes, ranges.Indices...)
		}
	})
	return codes, err
}

// SiteSettings runs the command site, as a launch has rendered it, and returns the values that it gives to attributes.
func (s *Scheduler) SiteSettings(ctx context.Context, invocation definitions.Invocation) (map[string]string, error) {
	command, err := s.expand(invocation)
	if err != nil {
		return nil, err
	}
	if err := s.Install(ctx); err != nil {
		return nil, err
	}
	settings := map[string]string{}
	verdict, err := s.run(ctx, definitions.Site, command, func(r definitions.Record) { settings[r.Name] = r.Value })
	if err != nil {
		return nil, err
	}
	return settings, verdict.Err(s.subject(definitions.Site, command))
}
