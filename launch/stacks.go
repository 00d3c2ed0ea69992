package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

const (
	// samplePatience is for each node. Ranks that have not answered by then become a warning.
	samplePatience = 3 * time.Minute
	// nodesAtOnce bounds the commands, such as srun, that run on the login node.
	nodesAtOnce = 32
)

// Sampling names the ranks whose stacks are wanted.
type Sampling struct {
	ID    string         `json:"id"`
	Task  *int           `json:"task,omitempty" jsonschema:"One task of an array."`
	Ranks rankset.Set    `json:"ranks,omitempty" jsonschema:"Such as 0,5-7; all by default."`
	Full  bool           `json:"full,omitempty" jsonschema:"Keep the frames within libraries such as MPI, and all threads. Few stacks are then equal."`
	Debug map[string]any `json:"debug,omitempty" jsonschema:"The debugger and its attributes, as in a launch."`
}

// Stacks says where a running job's ranks are, and lets them run on. For a job that has ended, it gives what was recorded.
func (s *Service) Stacks(ctx context.Context, p Sampling, progress func(string)) (debug.Stacks, error) {
	job, err := s.debugged(ctx, p.ID, p.Task)
	switch {
	case err != nil:
		return debug.Stacks{}, err
	case job.State.Final():
		return s.recordedStacks(ctx, &job, p)
	case job.State != lifecycle.Running:
		return debug.Stacks{}, fault.New(fault.Conflict, "job %s is %s, and has stacks only while it runs", job.ID, job.State)
	}
	progress("looking for the job's processes")
	processes, errProcesses := s.processes(ctx, &job, p.Ranks)
	held, err := s.held(ctx, &job)
	if err = cmp.Or(errProcesses, err); err != nil {
		return debug.Stacks{}, err
	}
	var free []resourcemgr.Process
	var asked []int
	for _, process := range processes {
		if held != nil && held.Covers(process.Rank) {
			asked = append(asked, process.Rank)
		} else {
			free = append(free, process)
		}
	}
	progress("taking stacks")
	samples, err := s.askRelays(ctx, &job, asked)
	paths := job.found.Paths
	if err == nil && len(free) > 0 {
		var e *entry
		if e, err = s.enter(ctx, &Attachment{Debug: p.Debug}, &job, free, progress); err != nil {
			return debug.Stacks{}, err
		}
		defer e.leave()
		var taken []relay.Sample
		taken, err = e.sample(ctx)
		samples, paths = append(samples, taken...), e.paths
	}
	stacks := debug.MergeStacks(samples, paths.Local, p.Full)
	if err == nil && len(stacks.Groups) == 0 {
		err = fault.New(fault.Conflict, "no stack of job %s can be had:\n%s", job.ID, strings.Join(stacks.Warnings, "\n"))
	}
	return stacks, err
}

// sample attaches to each process for a moment.
func (e *entry) sample(ctx context.Context) (samples []relay.Sample, err error) {
	sampler := &debug.Sampler{Opening: e.opening}
	e.hub.Arrived = sampler.Arrived
	hub, err := debug.OpenHub(ctx, e.hub)
	if err != nil {
		return nil, err
	}
	defer hub.Close()
	taken := make(chan relay.Sample, len(e.opening))
	var nodes errgroup.Group
	nodes.SetLimit(nodesAtOnce)
	for host, w := range e.ways {
		nodes.Go(func() error {
			ended := make(chan error, 1)
			go func() { ended <- hub.Enter(w.Way) }()
			failure := fmt.Errorf("no answer within %v", samplePatience)
			select {
			case <-ctx.Done():
				return ctx.Err()
			case failure = <-ended:
			case <-time.After(samplePatience):
			}
			for _, rank := range w.ranks {
				sample, known := sampler.Sample(rank)
				if !known {
					sample = relay.Sample{Rank: rank, Error: fmt.Sprintf("on %s: %v", host, failure)}
				}
				if sample.Error != "" {
					sample.Error = e.tool.advice(sample.Error)
				}
				taken <- sample
			}
			return nil
		})
	}
	err = nodes.Wait()
	close(taken)
	for sample := range taken {
		samples = append(samples, sample)
	}
	return samples, err
}

// records holds the files of a job's stacks folder, by occasion and rank.
type records map[string]map[int][]byte

func (job *debugged) stacksFolder() string {
	return path.Base(jobscript.Path("", relay.StacksFolder, job.task))
}

func (s *Service) readRecords(ctx context.Context, job *debugged, occasions ...string) (records, error) {
	w, err := s.Jobs.Workshop(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	parse := func(name string) (occasion string, rank int, wanted bool) {
		occasion, digits, _ := strings.Cut(name, ".")
		rank, err := strconv.Atoi(digits)
		return occasion, rank, err == nil && slices.Contains(occasions, occasion)
	}
	files, err := w.Read(ctx, job.stacksFolder(), func(name string) bool {
		_, _, wanted := parse(name)
		return wanted
	})
	read := records{}
	for _, occasion := range occasions {
		read[occasion] = map[int][]byte{}
	}
	for name, data := range files {
		occasion, rank, _ := parse(name)
		read[occasion][rank] = data
	}
	return read, err
}

func (r records) has(occasion string, rank int) bool {
	_, present := r[occasion][rank]
	return present
}

func (r records) sample(occasion string, rank int) (sample relay.Sample, ok bool) {
	return sample, json.Unmarshal(r[occasion][rank], &sample) == nil
}

// held returns the ranks that are under a debugger of the job's own, and so can have no other.
func (s *Service) held(ctx context.Context, job *debugged) (rankset.Set, error) {
	traced, err := s.traced(job)
	if err != nil || traced == nil {
		return nil, err
	}
	read, err := s.readRecords(ctx, job, relay.OnFree)
	return rankset.Of(slices.DeleteFunc(traced.Numbers(), func(rank int) bool { return read.has(relay.OnFree, rank) })...), err
}

// askRelays gets stacks through the job's folder, from the debuggers that its ranks are under.
func (s *Service) askRelays(ctx context.Context, job *debugged, ranks []int) (samples []relay.Sample, err error) {
	failed := func(why string) []relay.Sample {
		for _, rank := range ranks {
			samples = append(samples, relay.Sample{Rank: rank, Error: why})
		}
		return samples
	}
	if len(ranks) == 0 || job.Debug == string(relay.Server) {
		return failed("only the gdb that connects to its gdbserver can tell"), nil
	}
	w, err := s.Jobs.Workshop(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	if err := w.Write(ctx, map[string]string{job.stacksFolder() + "/" + relay.AskFile: token + "\n"}); err != nil {
		return nil, err
	}
	asked := time.Now()
	for pause := 200 * time.Millisecond; len(ranks) > 0 && time.Since(asked) < samplePatience; pause = min(pause*5/4, 3*time.Second) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		read, err := s.readRecords(ctx, job, relay.OnRequest, relay.OnExit)
		if err != nil {
			return nil, err
		}
		ranks = slices.DeleteFunc(ranks, func(rank int) bool {
			sample, ok := read.sample(relay.OnRequest, rank)
			if ok = ok && sample.Asked == token; !ok && read.has(relay.OnExit, rank) {
				sample, ok = relay.Sample{Rank: rank, Error: "it has ended"}, true
			}
			if ok {
				samples = append(samples, sample)
			}
			return ok
		})
		if now, err := s.Jobs.Get(ctx, job.ID, job.task); err != nil || now.State.Final() {
			break
		}
		// Another request may have replaced this one before all had seen it.
		if err := w.Write(ctx, map[string]string{job.stacksFolder() + "/" + relay.AskFile: token + "\n"}); err != nil {
			return nil, err
		}
	}
	return failed("it has not answered"), nil
}

func (s *Service) recordedStacks(ctx context.Context, job *debugged, p Sampling) (debug.Stacks, error) {
	if job.Debug != string(relay.Unattended) {
		return debug.Stacks{}, fault.New(fault.NotFound, "job %s is %s; only the debug mode unattended records stacks for afterwards", job.ID, describeEnd(job.Status))
	}
	traced, errTraced := s.traced(job)
	read, err := s.readRecords(ctx, job, relay.OnCrash, relay.OnWalltime)
	if err = cmp.Or(errTraced, err); err != nil {
		return debug.Stacks{}, err
	}
	for _, occasion := range []string{relay.OnCrash, relay.OnWalltime} {
		if len(read[occasion]) == 0 {
			continue
		}
		var samples []relay.Sample
		for _, rank := range slices.DeleteFunc(traced.Numbers(), func(rank int) bool { return !p.Ranks.Covers(rank) }) {
			sample, ok := read.sample(occasion, rank)
			if !ok {
				sample = relay.Sample{Rank: rank, Error: "it recorded nothing, and may have ended before"}
			}
			samples = append(samples, sample)
		}
		stacks := debug.MergeStacks(samples, job.found.Paths.Local, p.Full)
		stacks.Recorded = occasion
		return stacks, nil
	}
	return debug.Stacks{}, fault.New(fault.NotFound, "job %s is %s, and recorded no stacks: no rank under the debugger crashed, or came near the walltime", job.ID, describeEnd(job.Status))
}
