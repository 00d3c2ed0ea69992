package export

import (
	"encoding/binary"
	"math"
	"slices"

	"slipway/launch/profile"
)

const (
	maxHeatRows = 200
	minHeatRows = 10
	// maxHeatCells is shared by all metrics, and takes 5.3 MB of the page.
	maxHeatCells = 2_000_000
)

// heatRow is a region's exclusive value on each rank, as 16 bits between Min and Max.
type heatRow struct {
	Region int    `json:"region"`
	Min    number `json:"min"`
	Max    number `json:"max"`
	Cells  []byte `json:"cells"`
}

// heatRows returns the heat map of a report's costliest regions.
func heatRows(view *profile.View, report *profile.Report, metrics int, shown *regionList) []heatRow {
	rows := []heatRow{}
	if report.Ranks < 2 {
		return rows
	}
	limit := min(maxHeatRows, max(minHeatRows, maxHeatCells/(report.Ranks*metrics)))
	var ids []int
	values := map[int32][]float64{}
	for _, region := range report.Regions[:min(len(report.Regions), limit)] {
		if region.Exclusive > 0 {
			ids = append(ids, region.ID)
			values[int32(region.ID)] = make([]float64, report.Ranks)
		}
	}
	column := 0
	for i, thread := range view.Threads {
		if i > 0 && thread.Rank != view.Threads[i-1].Rank {
			column++
		}
		for j, id := range thread.Regions.IDs {
			if byRank := values[id]; byRank != nil {
				byRank[column] += view.Exclusive(thread.Regions.Row(j))
			}
		}
	}
	for _, id := range ids {
		byRank := values[int32(id)]
		low, high := slices.Min(byRank), slices.Max(byRank)
		cells := make([]byte, 2*len(byRank))
		for i, value := range byRank {
			if value > low {
				binary.LittleEndian.PutUint16(cells[2*i:], uint16(math.Round((value-low)/(high-low)*math.MaxUint16)))
			}
		}
		rows = append(rows, heatRow{Region: shown.indexOf(id), Min: number(low), Max: number(high), Cells: cells})
	}
	return rows
}
