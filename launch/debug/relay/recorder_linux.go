package relay

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"slipway/launch/debug/gdb"
	"slipway/resourcemgr/jobscript"
)

// crashTimeout is how long a rank that has crashed is held for the others to record their stacks.
const crashTimeout = 30 * time.Second

// recorder writes a rank's stacks into the job's folder, which is all that it shares with other
// ranks and with a Slipway that is not connected.
type recorder struct {
	*rank
	folder string
	mu     sync.Mutex
	// firstError records under OnError.
	firstError sync.Once
}

func (r *rank) newRecorder() *recorder {
	return &recorder{rank: r, folder: r.program.Place.file(jobscript.StacksFolder)}
}

// asked returns the line of the ask file. It makes the file if it is absent, since NFS would remember that.
func (r *recorder) asked() string {
	file, err := os.OpenFile(filepath.Join(r.folder, AskFile), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return ""
	}
	defer file.Close()
	var line string
	_, _ = fmt.Fscan(file, &line)
	return line
}

// elapsed is the time since the job started, by the file server's clock alone. The rank has just set a mark.
func (r *recorder) elapsed() time.Duration {
	started, errStarted := os.Stat(r.program.Place.file("started"))
	now, errNow := os.Stat(r.program.Place.stacksFile(MarksFile))
	if errStarted != nil || errNow != nil {
		return 0
	}
	return now.ModTime().Sub(started.ModTime())
}

// watch answers each new line of the ask file, until the function that it returns is called.
func (r *recorder) watch() (stop func()) {
	r.marks.add(onStart)
	ctx, cancel := context.WithCancel(context.Background())
	// All ranks together look about 500 times a second at most.
	interval := time.Duration(len(r.plan.Ranks.Numbers())) * 2 * time.Millisecond
	ticker := time.NewTicker(min(max(interval, 500*time.Millisecond), 10*time.Second))
	go func() {
		defer ticker.Stop()
		for answered := ""; ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			switch line := r.asked(); line {
			case answered, "":
			case OnCrash:
				answered = line
				r.record(OnCrash, line)
			default:
				answered = line
				r.record(OnRequest, line)
			}
		}
	}()
	return func() {
		cancel()
		r.marks.add(OnExit)
	}
}

func (r *recorder) record(occasion, asked string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if occasion == OnCrash && r.crashRecorded() {
		// What follows from the first crash would hide it.
		return
	}
	take := func(variables bool) Sample {
		sample := takeSample(context.Background(), r.debugger, r.program.Place.Rank, variables)
		sample.Asked = asked
		return sample
	}
	err := r.program.Place.writeSample(occasion, take(strings.HasSuffix(asked, AskVariables)))
	if err == nil && occasion != OnRequest {
		// Nobody can ask for the variables later. They take longer to read, so the stacks are on record before.
		if sample := take(true); sample.Error == "" {
			err = r.program.Place.writeSample(occasion, sample)
		}
	}
	if err != nil {
		warn("rank %d cannot record its stacks: %v", r.program.Place.Rank, err)
		return
	}
	if occasion == OnCrash {
		r.marks.add(OnCrash)
	}
}

func (p jobRank) writeSample(occasion string, sample Sample) error {
	packed, err := packSample(sample)
	if err != nil {
		return err
	}
	return jobscript.WriteSlot(p.stacksFile(occasion), int64(p.Rank)*sampleSlotSize, fmt.Sprint(p.Rank, " ", packed))
}

func takeSample(ctx context.Context, d *gdb.Debugger, rank int, variables bool) Sample {
	sample := Sample{Rank: rank, Time: time.Now().UTC()}
	take := d.Stacks
	if variables {
		take = d.StacksWithVariables
	}
	stacks, err := take(ctx)
	sample.Stacks = stacks
	if err != nil {
		sample.Error = err.Error()
	}
	if _, stop := d.State(); stop != nil && stop.Reason == gdb.Crashed {
		sample.Cause = stop.Cause
		if unix.SignalNum(stop.Cause) == 0 {
			sample.Message = stop.Text
		}
	}
	return sample
}

// crashRecorded reports whether every rank that can has recorded its stacks for a crash.
func (r *recorder) crashRecorded() bool {
	// The rank's own slot comes first, so that a rank which has yet to record reads no other.
	return len(r.unrecorded(append([]int{r.program.Place.Rank}, r.plan.Ranks.Numbers()...))) == 0
}

// unrecorded returns the ranks from the first one on that may still record its stacks for a crash.
func (r *recorder) unrecorded(ranks []int) []int {
	return r.marks.lacking(ranks, OnCrash, OnExit, OnFree)
}

// crash holds the rank until the others have recorded, since its death has the launcher kill them.
func (r *recorder) crash() {
	if r.crashRecorded() {
		return
	}
	notify := func() error { return jobscript.Overwrite(filepath.Join(r.folder, AskFile), OnCrash) }
	if err := notify(); err != nil {
		warn("rank %d cannot tell the others of its crash: %v", r.program.Place.Rank, err)
	}
	r.record(OnCrash, OnCrash)
	awaited := r.unrecorded(r.plan.Ranks.Numbers())
	for deadline := time.Now().Add(crashTimeout); len(awaited) > 0 && time.Now().Before(deadline); {
		// A request for stacks may have replaced the line before all had seen it.
		time.Sleep(200 * time.Millisecond)
		if r.asked() != OnCrash {
			_ = notify()
		}
		awaited = r.unrecorded(awaited)
	}
	warn("rank %d has crashed; slipway stacks %s shows where", r.program.Place.Rank, os.Getenv("SLIPWAY_JOB_ID"))
}

// survivable records an exception that may not end the rank. It holds up no other rank, and hides no later crash.
func (r *recorder) survivable(cause string) {
	r.firstError.Do(func() {
		r.record(OnError, "")
		warn("rank %d has had an error (%s); once the job has ended, slipway stacks %s shows where",
			r.program.Place.Rank, cause, os.Getenv("SLIPWAY_JOB_ID"))
	})
}
