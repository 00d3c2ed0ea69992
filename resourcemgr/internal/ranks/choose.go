package ranks

import (
	"cmp"
	"slices"

	"slipway/definitions"
)

// maxRanks bounds what is believed of a rank's own variables.
const maxRanks = 1 << 24

// chooseRanks decides what no node can by itself: which of the processes that a search has
// listed are the job's, whether it has ranks at all, and which of those are missing.
func chooseRanks(listed []definitions.Record) Found {
	own := jobsOwn(listed)
	found := numberProcesses(own)
	found.Unfollowed = unfollowed(listed, own)
	return found
}

// unfollowed returns the hosts of the job's launchers of which no process is found.
func unfollowed(listed, own []definitions.Record) (hosts []string) {
	followed := map[string]bool{}
	for _, record := range own {
		followed[record.Run] = true
	}
	for _, record := range listed {
		if record.Run != "" && !record.Outside && !followed[record.Run] {
			hosts = append(hosts, record.Host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func numberProcesses(own []definitions.Record) Found {
	var ranks, programs []definitions.Record
	for _, record := range own {
		switch {
		case record.Rank == nil:
			programs = append(programs, record)
		case *record.Rank < maxRanks:
			ranks = append(ranks, record)
		}
	}
	if len(ranks) > 0 {
		return numberRanks(groupRanks(ranks))
	}
	// Nodes answer in any order, and the numbers of programs must not change with it.
	slices.SortStableFunc(programs, func(a, b definitions.Record) int { return cmp.Compare(a.Host, b.Host) })
	var found Found
	for number, record := range programs {
		found.Processes = append(found.Processes, searchedProcess(number, record))
	}
	return found
}

// jobsOwn returns the processes that have the scheduler's variables, or that one of the job's launchers has started.
func jobsOwn(listed []definitions.Record) (own []definitions.Record) {
	runs := map[string]bool{}
	for _, record := range listed {
		if record.Run != "" && !record.Outside {
			runs[record.Run] = true
		}
	}
	for _, record := range listed {
		if record.PID != nil && (!record.Outside || runs[record.Run]) {
			own = append(own, record)
		}
	}
	return own
}

func searchedProcess(number int, record definitions.Record) Process {
	return Process{
		Rank:    number,
		Host:    record.Host,
		PID:     *record.PID,
		Program: record.Program,
		Started: record.Started,
		ranked:  record.Rank != nil,
	}
}

// world is the ranks that one launcher has started. A script may have several at once.
type world struct {
	// size is the number of ranks that they say there are, or 0.
	size  int
	runs  map[string]bool
	ranks map[int]definitions.Record
}

func sizeOf(record definitions.Record) int {
	if record.Size == nil || *record.Size > maxRanks {
		return 0
	}
	return *record.Size
}

func (w *world) hasRoomFor(record definitions.Record) bool {
	_, taken := w.ranks[*record.Rank]
	return !taken && w.size == sizeOf(record)
}

// groupRanks sorts ranks into worlds. Not every launcher gives all its ranks the same run, so
// those of a run that is new join any world that has room for them.
func groupRanks(ranks []definitions.Record) (worlds []*world) {
	slices.SortStableFunc(ranks, func(a, b definitions.Record) int {
		return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(*a.Rank, *b.Rank), cmp.Compare(a.Host, b.Host))
	})
	for _, record := range ranks {
		i := slices.IndexFunc(worlds, func(w *world) bool { return w.runs[record.Run] && w.hasRoomFor(record) })
		if i < 0 {
			i = slices.IndexFunc(worlds, func(w *world) bool { return w.hasRoomFor(record) })
		}
		if i < 0 {
			i = len(worlds)
			worlds = append(worlds, &world{
				size:  sizeOf(record),
				runs:  map[string]bool{},
				ranks: map[int]definitions.Record{},
			})
		}
		worlds[i].runs[record.Run] = true
		worlds[i].ranks[*record.Rank] = record
	}
	return worlds
}

// numberRanks numbers each world on from the one before, so that a number names one process.
func numberRanks(worlds []*world) (found Found) {
	first := 0
	for _, w := range worlds {
		size := w.size
		for rank := range w.ranks {
			size = max(size, rank+1)
		}
		for rank := range size {
			record, present := w.ranks[rank]
			if !present {
				found.Missing = append(found.Missing, first+rank)
				continue
			}
			process := searchedProcess(first+rank, record)
			if first > 0 {
				process.OwnRank = record.Rank
			}
			found.Processes = append(found.Processes, process)
		}
		first += size
	}
	return found
}
