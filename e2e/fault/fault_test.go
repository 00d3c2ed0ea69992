//go:build linux

package fault

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

var (
	faultSeed = flag.Uint64("fault.seed", 1, "chooses the fault run's jobs and faults; 0 takes a new seed")
	faultJobs = flag.Int("fault.jobs", 70, "the number of jobs in the fault run")
	burstSize = flag.Int("fault.burst", 7, "so many jobs are submitted together, and one fault is injected among them")
	faultFrom = flag.String("fault.from", "", "the binary of an older release, which serves the first half of the jobs")
	faultTime = flag.Duration("fault.time", 20*time.Minute, "the fault run fails if its jobs have not ended by then")
)

const (
	// mostJobsAtOnce are under way when a burst begins.
	mostJobsAtOnce = 41
	// lastNativeID is where Slurm's ids start again, so a long run meets old rows of accounting under each.
	lastNativeID = 1000
)

// faultRun is two Slipway processes with one state folder, a Slurm behind two gateways, and the faults to inject.
type faultRun struct {
	t       *testing.T
	ctx     context.Context
	laptop  *remotetest.Laptop
	cluster *slurmtest.Cluster
	// laptopDisk holds the state folder, and clusterDisk the manager's directory.
	laptopDisk, clusterDisk *disk
	// completions is Slurm's own log of the jobs' ends.
	completions string
	// unanswered counts the submissions that each process has in hand.
	unanswered [2]atomic.Int64
	faults     []faultKind
	// healing holds when each fault that lasts is to end, by its name.
	healing map[string]time.Time
	// outages are all faults so far.
	outages []outage
	// controllerUp is held while the controller is stopped, and by whoever needs it to answer.
	controllerUp sync.Mutex
	// failedNode is the last that has failed.
	failedNode string
	// upgraded is when this release took over, and is zero until then.
	upgraded time.Time

	mu      sync.Mutex
	serving [2]*st.Client
	served  []*st.Client
	// ends holds every final state that a client was told of, by job.
	ends  map[string][]st.Job
	tally map[string]int
}

// The seed fixes the jobs, the faults and their order. What a fault interrupts is up to the machine's timing.
func TestFaultRun(t *testing.T) {
	t.Parallel()
	seed := *faultSeed
	if seed == 0 {
		seed = rand.Uint64N(1e9) + 1
	}
	t.Logf("-fault.seed=%d -fault.jobs=%d", seed, *faultJobs)
	random := rand.New(rand.NewPCG(seed, 0))
	bursts, burstsBeforeUpgrade := *faultJobs / *burstSize, 0
	if *faultFrom != "" {
		burstsBeforeUpgrade = bursts / 2
	}
	jobs := planJobs(random, *faultJobs, burstsBeforeUpgrade**burstSize)
	r, began := newFaultRun(t), time.Now()
	require.GreaterOrEqual(t, bursts-burstsBeforeUpgrade, len(r.faults), "there must be room for each kind of fault")
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		var lines []string
		for _, name := range slices.Sorted(maps.Keys(r.tally)) {
			lines = append(lines, fmt.Sprintf("%6d %s", r.tally[name], name))
		}
		t.Logf("after %v:\n%s", time.Since(began).Round(time.Second), strings.Join(lines, "\n"))
	}()
	r.drive(random, jobs)
	r.verify(jobs)
	for _, fault := range r.faults {
		assert.Positive(t, r.tally[fault.name+", with submissions in flight"], fault.name)
	}
}

func newFaultRun(t *testing.T) *faultRun {
	r := &faultRun{
		t:           t,
		completions: filepath.Join(t.TempDir(), "completions"),
		healing:     map[string]time.Time{},
		ends:        map[string][]st.Job{},
		tally:       map[string]int{},
	}
	home := st.NewHome(t)
	home.Program = *faultFrom
	if *faultFrom == "" {
		r.upgraded = time.Now()
	}
	r.laptopDisk = mountDisk(t, home.State)
	r.clusterDisk = mountDisk(t, filepath.Join(st.Scratch(), filepath.Base(filepath.Dir(home.Dir))+".cluster"))
	r.cluster = slurmtest.Start(t, slurmtest.Options{Accounting: true, RequeueSeconds: 20, Settings: []string{
		// A job that ends while the controller is down keeps its core for a quarter of a minute, so cores are shared.
		"PartitionName=wide Nodes=ALL OverSubscribe=FORCE:16",
		"JobCompType=jobcomp/filetxt", "JobCompLoc=" + r.completions,
		fmt.Sprint("MaxJobId=", lastNativeID), fmt.Sprint("MaxJobCount=", lastNativeID), "MinJobAge=10",
	}})
	chain := r.cluster.StartLoginNode(t, sshtest.Options{Gateways: 2, Shell: "tcsh"})
	chain.Own(r.clusterDisk.path)
	manager := M{"definition": "slurm", "pollInterval": "2s", "directory": filepath.Join(r.clusterDisk.path, "slipway")}
	r.laptop = remotetest.LaptopOf(home, chain, manager)
	r.laptop.QuickKeepalives()
	r.laptop.Put("program.sh", jobProgram)
	r.serving = [2]*st.Client{r.laptop.Client, r.laptop.Serve()}
	r.served, r.faults = slices.Clone(r.serving[:]), r.faultKinds()
	return r
}

// drive returns when every job's user is done, or the time is up, and every fault is healed.
func (r *faultRun) drive(random *rand.Rand, jobs []*plannedJob) {
	var users sync.WaitGroup
	var working atomic.Int64
	var stop context.CancelFunc
	r.ctx, stop = context.WithTimeout(r.t.Context(), *faultTime)
	defer func() {
		stop()
		r.until(func() bool { return true })
		for _, c := range r.serving {
			c.Kill()
		}
		users.Wait()
	}()
	var order []faultKind
	for burst := range slices.Chunk(jobs, *burstSize) {
		if r.upgraded.IsZero() && !burst[0].isBeforeUpgrade {
			r.upgrade()
			order = nil
		}
		if len(order) == 0 {
			order = slices.DeleteFunc(slices.Clone(r.faults), func(fault faultKind) bool {
				return fault.isAfterUpgrade && r.upgraded.IsZero()
			})
			random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		}
		fault := order[0]
		order = order[1:]
		// One burst in three may meet the last faults still unhealed.
		overlaps := random.IntN(3) == 0
		r.until(func() bool {
			hasRoom := working.Load() <= mostJobsAtOnce
			isCalm := len(r.healing) == 0 && r.inFlight() == 0
			return hasRoom && r.canInject(fault) && (overlaps || isCalm)
		})
		if fault.prepare != nil {
			fault.prepare()
		}
		for _, j := range burst {
			working.Add(1)
			users.Go(func() {
				defer working.Add(-1)
				(&user{faultRun: r, plannedJob: j}).work()
			})
		}
		if r.ctx.Err() != nil {
			continue
		}
		// The fault comes at a random moment, or else before the last submissions are answered.
		moment := time.Now().Add(time.Duration(random.IntN(600)) * time.Millisecond)
		r.until(func() bool {
			waiting := 0
			for _, j := range burst {
				select {
				case <-j.accepted:
				default:
					waiting++
				}
			}
			return waiting == 0 || (r.inFlight() > 0 && (waiting <= 3 || time.Now().After(moment)))
		})
		r.count(fault.name)
		if r.inFlight() > 0 {
			r.count(fault.name + ", with submissions in flight")
		}
		r.noteInjected(fault.name)
		fault.inject()
		if fault.heal != nil {
			r.healing[fault.name] = time.Now().Add(fault.atLeast + time.Duration(random.Int64N(int64(fault.lasts))))
		}
	}
	r.until(func() bool { return working.Load() == 0 && len(r.healing) == 0 })
	assert.NoError(r.t, r.ctx.Err(), "%d jobs have not ended within -fault.time", working.Load())
}

// canInject reports whether no fault is unhealed that would be in the way of this one.
func (r *faultRun) canInject(next faultKind) bool {
	return !slices.ContainsFunc(r.faults, func(fault faultKind) bool {
		_, lasts := r.healing[fault.name]
		return lasts && (fault.name == next.name || (fault.needsController && next.needsController))
	})
}

func (r *faultRun) inFlight() int64 { return r.unanswered[0].Load() + r.unanswered[1].Load() }

// until heals the faults that are due while it waits. When the time is up it heals all.
func (r *faultRun) until(holds func() bool) {
	for {
		over := !r.pause(2 * time.Millisecond)
		for _, fault := range r.faults {
			if due, injected := r.healing[fault.name]; injected && (over || time.Now().After(due)) {
				delete(r.healing, fault.name)
				fault.heal()
				r.noteHealed(fault.name)
			}
		}
		if over || holds() {
			return
		}
	}
}

// pause reports whether there is time left.
func (r *faultRun) pause(d time.Duration) bool {
	select {
	case <-r.ctx.Done():
	case <-time.After(d):
	}
	return r.ctx.Err() == nil
}

func (r *faultRun) request(process int, method string, params M) (reply st.Message, replied bool) {
	r.mu.Lock()
	c := r.serving[process]
	r.mu.Unlock()
	id := c.Send(method, params)
	if method == "job/submit" {
		r.unanswered[process].Add(1)
		defer r.unanswered[process].Add(-1)
	}
	reply, replied = c.ReplyOrEnd(id)
	switch {
	case !replied:
		r.count(method + ": reply lost")
	case reply.Error != nil:
		r.count(method + ": " + reply.Error.Data.Kind)
	}
	return reply, replied
}

func (r *faultRun) count(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally[what]++
}

// leftovers lists what runs on the laptop, the login node and the nodes.
func (r *faultRun) leftovers() []string {
	all := slices.Concat(r.laptop.Chain.Processes(), r.cluster.Processes("n1"), r.cluster.Processes("n2"))
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if r.laptop.Started(folder) {
			words, _ := os.ReadFile(folder + "/cmdline")
			all = append(all, "laptop: "+strings.ReplaceAll(string(words), "\x00", " "))
		}
	}
	return all
}
