package tau

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
	"slipway/launch/rankset"
)

// process is what the metadata of a rank's first thread says.
type process struct {
	start, end float64
	executable string
}

const (
	startKey      = "Starting Timestamp"
	endKey        = "Ending Timestamp"
	executableKey = "Executable"
)

func (r *reader) setMetadata(rank int, key string, value []byte) {
	p := r.processes[rank]
	if p == nil {
		p = &process{}
		r.processes[rank] = p
	}
	switch key {
	case startKey:
		p.start, _, _ = lines.Number(value)
	case endKey:
		p.end, _, _ = lines.Number(value)
	case executableKey:
		p.executable = path.Base(string(value))
	}
}

// readMetadata looks for its few keys in 6 KB of XML, which each file has.
func (r *reader) readMetadata(rank int, xml []byte) {
	for _, key := range []string{executableKey, startKey, endKey} {
		if _, rest, found := bytes.Cut(xml, []byte(key+"</name><value>")); found {
			value, _, _ := bytes.Cut(rest, []byte("<"))
			r.setMetadata(rank, key, value)
		}
	}
}

func (r *reader) warnOfRegions() {
	var throttled []string
	for _, id := range slices.Sorted(maps.Keys(r.throttled)) {
		r.b.Regions[id].Label += " " + throttledMark
		throttled = append(throttled, r.b.Regions[id].Name)
	}
	if len(throttled) > 5 {
		throttled = append(throttled[:5], "others")
	}
	if len(throttled) > 0 {
		r.b.Warn("TAU stopped timing %s after many short calls, "+
			"so later calls are not counted and their time is the caller's; "+
			"TAU_THROTTLE=0 times them all", strings.Join(throttled, ", "))
	}

	instrumented := false
	for _, region := range r.b.Regions {
		switch {
		case strings.HasPrefix(region.Name, "addr=<"):
			r.b.Warn("TAU named some functions only by address; " +
				"link the program with -no-pie, and compile it with -g; those of shared libraries may stay so")
		case region.Name == "MPI_Abort":
			r.b.Warn("the program called MPI_Abort, and ranks that are killed write no profile")
		case region.Overlaps:
			r.b.Warn("samples and other regions marked as overlapping " +
				"tell again of time that is in the timers, and are not in the total")
		}
		instrumented = instrumented || region.Name != ".TAU application" && region.Name != "taupreload_main"
	}
	if !instrumented && len(r.b.Regions) > 0 {
		r.b.Warn("TAU timed only the program as a whole, which made no call that TAU wraps; " +
			"turn on sampling, or build it with TAU's compilers")
	}
}

var launchers = []string{"mpiexec", "mpirun", "mpirun_rsh", "orterun", "prterun", "srun"}

func (r *reader) warnOfProcesses(ranks int) {
	latestStart := 0.0
	for _, p := range r.processes {
		latestStart = max(latestStart, p.start)
	}
	// TAU overwrites files and removes none. The ranks of one MPI run all meet in MPI_Init, but nodes'
	// clocks can differ, so a rank is left out only if it cannot be of this run by its number either.
	var early, stale []int
	for _, rank := range slices.Sorted(maps.Keys(r.processes)) {
		p := r.processes[rank]
		if program, _, _ := strings.Cut(p.executable, "."); slices.Contains(launchers, program) {
			r.b.Warn("this is a profile of %s, not of the program; "+
				"put tau_exec after the launcher, as in mpiexec -n 4 tau_exec ./program", program)
		}
		switch {
		case rank < 0 || p.end == 0 || p.end >= latestStart:
		case ranks > 0 && rank >= ranks:
			stale = append(stale, rank)
		default:
			early = append(early, rank)
		}
	}
	if len(early) > 0 {
		r.b.Warn("%s ended before another rank started: "+
			"the sums probably include files of an earlier run; give each run a fresh PROFILEDIR",
			rankset.Of(early...).Ranks())
	}
	if len(stale) > 0 {
		r.b.Warn("left out %s, whose files are from an earlier run; give each run a fresh PROFILEDIR",
			rankset.Of(stale...).Ranks())
		r.b.Threads = slices.DeleteFunc(r.b.Threads, func(t model.Thread) bool {
			_, found := slices.BinarySearch(stale, t.Rank)
			return found
		})
	}
	r.placeUnnumbered()
}

// placeUnnumbered makes node -1 rank 0 if it is the only process, and otherwise leaves it out.
func (r *reader) placeUnnumbered() {
	unnumbered := func(t model.Thread) bool { return t.Rank < 0 }
	numbered := slices.DeleteFunc(slices.Clone(r.b.Threads), unnumbered)
	switch len(numbered) {
	case len(r.b.Threads):
	case 0:
		for i := range r.b.Threads {
			r.b.Threads[i].Rank = 0
		}
	default:
		r.b.Threads = numbered
		r.b.Warn("left out node -1, a process that never called MPI_Init")
	}
}
