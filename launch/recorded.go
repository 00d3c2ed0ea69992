package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
	"slipway/resourcemgr/jobscript"
)

// records holds the files of a job's stacks folder, by occasion and rank.
type records map[string]map[int][]byte

func (job *knownJob) stacksFolder() string {
	return path.Base(jobscript.Path("", jobscript.StacksFolder, job.task))
}

func (s *Service) readRecords(ctx context.Context, job *knownJob, occasions ...string) (records, error) {
	w, err := s.RM.Hosts.Of(ctx, job.ID)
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
	err := json.Unmarshal(r[occasion][rank], &sample)
	return sample, err == nil
}

// held returns the ranks that are under a debugger of the job's own, and so can have no other.
func (s *Service) held(ctx context.Context, job *knownJob) (rankset.Set, error) {
	traced, err := s.traced(job)
	if err != nil || traced == nil {
		return nil, err
	}
	if job.State.Waiting() {
		// Any marks are from before a requeue.
		return traced, nil
	}
	read, err := s.readRecords(ctx, job, relay.OnFree, relay.OnExit)
	left := func(rank int) bool { return read.has(relay.OnFree, rank) || read.has(relay.OnExit, rank) }
	return rankset.Of(slices.DeleteFunc(traced.Numbers(), left)...), err
}

// askRelays gets stacks through the job's folder, from the debuggers that its ranks are under.
func (s *Service) askRelays(ctx context.Context, job *knownJob, ranks []int) (samples []relay.Sample, err error) {
	failed := func(why string) []relay.Sample {
		for _, rank := range ranks {
			samples = append(samples, relay.Sample{Rank: rank, Error: why})
		}
		return samples
	}
	if len(ranks) == 0 || job.Debug == string(relay.Server) {
		return failed("only the gdb that connects to its gdbserver can tell"), nil
	}
	w, err := s.RM.Hosts.Of(ctx, job.ID)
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
		if now, err := s.RM.Jobs.Get(ctx, job.ID, job.task); err != nil {
			return nil, err
		} else if now.State.Final() {
			break
		}
		// Another request may have replaced this one before all had seen it.
		if err := w.Write(ctx, map[string]string{job.stacksFolder() + "/" + relay.AskFile: token + "\n"}); err != nil {
			return nil, err
		}
	}
	return failed("it has not answered"), nil
}

func (s *Service) recordedStacks(ctx context.Context, job *knownJob, p Sampling) (debug.Stacks, error) {
	if job.Debug != string(relay.Unattended) {
		return debug.Stacks{}, fault.New(fault.NotFound, "job %s is %s; only the debug mode unattended records stacks for afterwards", job.ID, describeState(job.Status))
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
	return debug.Stacks{}, fault.New(fault.NotFound, "job %s is %s, and recorded no stacks: no rank under the debugger crashed, or came near the walltime", job.ID, describeState(job.Status))
}
