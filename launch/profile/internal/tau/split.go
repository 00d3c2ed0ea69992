package tau

import (
	"slices"
	"strings"

	"slipway/launch/profile/internal/model"
)

// kindOf tells MPI's timers, and those of TAU's wrapper of I/O, by their groups.
func kindOf(name, group string) model.Kind {
	groups := strings.FieldsFunc(group, func(c rune) bool { return c == '|' || c == ' ' })
	call, isCall := model.MPICall(name, "")
	switch {
	case isCall:
		return call.Kind
	case slices.Contains(groups, "MPI"):
		return model.MPI
	case slices.Contains(groups, "TAU_IO"):
		return model.IO
	}
	return model.Computing
}

// addSplit sums the open thread's timers by kind. MPI libraries read and write too, as on their sockets.
// Without call paths, that shows only as the part of MPI's calls that is in no timer of MPI.
func (r *reader) addSplit() {
	for metric := range r.b.Metrics {
		var inCalls, mpi, io float64
		for _, id := range r.b.Entered() {
			region, row := &r.b.Regions[id], r.b.RegionRow(id)
			switch {
			case region.Overlaps || region.Kind == model.Computing:
				continue
			case region.Kind == model.IO:
				io += row.Exclusive(metric)
			case strings.HasPrefix(region.Name, "MPI_"):
				inCalls += row.Inclusive(metric)
				fallthrough
			default:
				// TAU's "MPI Collective Sync" is within a call.
				mpi += row.Exclusive(metric)
			}
			r.b.HasSplit = true
		}
		ioOfMPI := max(0, min(inCalls-mpi, io))
		r.b.AddSplit(model.MPI, metric, mpi+ioOfMPI)
		r.b.AddSplit(model.IO, metric, io-ioOfMPI)
	}
}
