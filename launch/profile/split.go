package profile

import "slipway/launch/profile/internal/model"

// Split parts a total into computing, MPI and I/O.
type Split struct {
	Computing float64 `json:"computing" jsonschema:"All that is neither MPI nor I/O."`
	MPI       float64 `json:"mpi" jsonschema:"In MPI calls, waiting included."`
	IO        float64 `json:"io" jsonschema:"In reading and writing files, also through MPI."`
	Unseen    float64 `json:"unseen,omitempty" jsonschema:"Beside the total, under perf: the seconds in which a rank was blocked, asleep, waiting for a core, or in a kernel that may not be sampled."`
}

// RankSplit is the split of one rank.
type RankSplit struct {
	Rank int `json:"rank"`
	Split
}

var kindNames = map[model.Kind]string{model.MPI: "mpi", model.IO: "io"}

// sumSplit fills in the splits of a report that has its threads' totals.
func (r *Run) sumSplit(report *Report, view *View) {
	if !r.HasSplit || view.calls {
		return
	}
	report.Split = &Split{}
	for i, thread := range view.Threads {
		if i == 0 || view.Threads[i-1].Rank != thread.Rank {
			report.RankSplits = append(report.RankSplits, RankSplit{Rank: thread.Rank})
		}
		var ofKind [model.IO + 1]float64
		for j, kind := range thread.Split.IDs {
			ofKind[kind] = view.Exclusive(thread.Split.Row(j))
		}
		for _, sum := range []*Split{report.Split, &report.RankSplits[len(report.RankSplits)-1].Split} {
			sum.Computing += max(report.Threads[i].Total-ofKind[model.MPI]-ofKind[model.IO], 0)
			sum.MPI += ofKind[model.MPI]
			sum.IO += ofKind[model.IO]
		}
	}
	if view.Metric.Unit != Seconds || !view.wholeRanks {
		return
	}
	for i := range report.RankSplits {
		rank := &report.RankSplits[i]
		rank.Unseen = r.Unseen[rank.Rank]
		report.Split.Unseen += rank.Unseen
	}
}
