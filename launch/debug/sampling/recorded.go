package sampling

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/jobrelays"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/jobinfo"
)

// The pause between two looks for the relays' answers grows from the first of these to the second.
const (
	firstPause   = 200 * time.Millisecond
	longestPause = 3 * time.Second
)

// askRelays gets stacks through the job's folder, from the debuggers that its ranks are under.
func (s *Sampler) askRelays(
	ctx context.Context, job *jobinfo.Job, ranks []int, variables bool,
) ([]relay.Sample, error) {
	if job.Debug == string(relay.Server) {
		return failed(ranks, "only the gdb that connects to its gdbserver can tell"), nil
	}
	var samples []relay.Sample
	token := rand.Text()
	if variables {
		token += relay.AskVariables
	}
	began, pause := time.Now(), firstPause
	for len(ranks) > 0 && time.Since(began) < sampleTimeout {
		// The request is repeated, since another may replace it before all relays have seen it.
		if err := s.Relays.RequestStacks(ctx, job, token); err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		pause = min(pause*5/4, longestPause)

		records, err := s.Relays.ReadRecords(ctx, job, relay.OnRequest, relay.OnExit)
		if err != nil {
			return nil, err
		}
		answered, silent := answers(records, ranks, token)
		noteOlderRelays(job, variables, answered)
		samples = append(samples, answered...)
		ranks = silent

		now, err := s.Jobs.Get(ctx, job.ID, job.TaskIndex)
		if err != nil {
			return nil, err
		}
		if now.State.Final() {
			break
		}
	}
	return append(samples, failed(ranks, "it has not answered")...), nil
}

// answers returns the samples of the ranks that have answered a request or have ended, and the other ranks.
func answers(records jobrelays.Records, ranks []int, token string) (samples []relay.Sample, silent []int) {
	for _, rank := range ranks {
		sample, ok := records.Sample(relay.OnRequest, rank)
		switch {
		case ok && sample.Asked == token:
			samples = append(samples, sample)
		case records.Has(relay.OnExit, rank):
			samples = append(samples, relay.Sample{Rank: rank, Error: "it has ended"})
		default:
			silent = append(silent, rank)
		}
	}
	return samples, silent
}

// noteOlderRelays takes samples from a job's own relays, and says so if those are too old to give variables.
func noteOlderRelays(job *jobinfo.Job, variables bool, samples []relay.Sample) {
	if variables && relay.IsOlder(job.Found.Protocol) {
		for _, sample := range samples {
			debug.NoteOlderRelay(sample)
		}
	}
}

func failed(ranks []int, why string) (samples []relay.Sample) {
	for _, rank := range ranks {
		samples = append(samples, relay.Sample{Rank: rank, Error: why})
	}
	return samples
}

// recorded returns the stacks that an unattended job has left at a crash, or else before its walltime,
// or else at the errors that its ranks may have survived.
func (s *Sampler) recorded(ctx context.Context, job *jobinfo.Job, request Request) (debug.Stacks, error) {
	state := jobinfo.State(job.Status)
	if job.Debug != string(relay.Unattended) {
		return debug.Stacks{}, fault.New(fault.NotFound,
			"job %s is %s; only the debug mode unattended records stacks for afterwards", job.ID, state)
	}
	traced, err := s.Relays.Traced(job)
	if err != nil {
		return debug.Stacks{}, err
	}
	records, err := s.Relays.ReadRecords(ctx, job, relay.OnCrash, relay.OnWalltime, relay.OnError)
	if err != nil {
		return debug.Stacks{}, err
	}
	occasion := relay.OnCrash
	if len(records[occasion]) == 0 {
		occasion = relay.OnWalltime
	}
	if len(records[occasion]) == 0 {
		occasion = relay.OnError
	}
	if len(records[occasion]) == 0 {
		return debug.Stacks{}, fault.New(fault.NotFound,
			"job %s is %s, and recorded no stacks: no rank under the debugger crashed, or came near the walltime",
			job.ID, state)
	}
	var samples, earlier []relay.Sample
	for _, rank := range traced.Numbers() {
		if !request.Ranks.Covers(rank) {
			continue
		}
		if sample, ok := records.Sample(relay.OnError, rank); ok && occasion != relay.OnError {
			earlier = append(earlier, sample)
		}
		sample, ok := records.Sample(occasion, rank)
		if !ok && occasion == relay.OnError {
			continue
		}
		if !ok {
			sample = relay.Sample{Rank: rank, Error: "it recorded nothing, and may have ended before"}
		}
		if len(sample.Stacks) > 0 && !request.Variables {
			sample.Stacks[0].Variables, sample.Stacks[0].VariablesOf = nil, ""
		}
		samples = append(samples, sample)
	}
	noteOlderRelays(job, request.Variables, samples)
	stacks := debug.MergeStacks(samples, job.Found.Paths.Local, request.Full)
	stacks.Recorded = occasion
	for _, group := range debug.MergeStacks(earlier, job.Found.Paths.Local, false).Groups {
		stacks.Warnings = append(stacks.Warnings, describeEarlierError(group))
	}
	return stacks, nil
}

// describeEarlierError tells of an error that ranks have survived, and that may have led to their end.
func describeEarlierError(group debug.Group) string {
	place := ""
	if i := slices.IndexFunc(group.Frames, func(f debug.Frame) bool { return f.File != "" }); i >= 0 {
		place = fmt.Sprintf(" at %s:%d", group.Frames[i].File, group.Frames[i].Line)
	}
	return fmt.Sprintf("%s had an earlier error%s: %s, %s", group.Name(), place, group.Crash, group.Message)
}
