package perf

import (
	"strings"

	"slipway/launch/profile/internal/lines"
)

const firstLine = "# slipway perf 1"

// parseSummed reads what perf.sh writes. Tabs part the fields:
//
//	process   PID
//	note      TEXT
//	event     NAME
//	function  ID  OBJECT  FILE  LINE  NAME
//	stack     TID  EVENT  SUM-OF-PERIODS  IDS, the innermost first
//	end
func (r *reader) parseSummed() error {
	functions, metrics := map[string]int32{}, map[string]int{}
	var regions []int32
	for r.in.Next() {
		var err error
		ok := true
		switch fields := strings.SplitN(r.in.Text(), "\t", 6); {
		case fields[0] == "end":
			if r.in.Next() {
				return r.in.Expected("the end of the file")
			}
			return nil
		case fields[0] == "process" && len(fields) == 2:
			r.process, ok = lines.Index(fields[1])
		case fields[0] == "note" && len(fields) > 1:
			r.b.Note(r.rank, strings.Join(fields[1:], " "))
		case fields[0] == "event" && len(fields) == 2:
			// Where there are no counters, perf records cpu-clock for cycles, even if it has that already.
			metrics[fields[1]], err = r.metric(fields[1], true)
			r.copies[metrics[fields[1]]]++
		case fields[0] == "function" && len(fields) == 6:
			var line int
			line, ok = lines.Index(fields[4])
			functions[fields[1]] = r.region(fields[5], fields[2], fields[3], line)
			if err = r.in.Limit(r.b.Overflow()); len(functions) > 1_000_000 {
				err = r.in.Limitf("a file may define at most 1,000,000 functions")
			}
		case fields[0] == "stack" && len(fields) == 5:
			tid, tidOK := lines.Index(fields[1])
			metric, metricOK := metrics[fields[2]]
			period, rest, periodOK := lines.Number([]byte(fields[3]))
			regions, ok = regions[:0], tidOK && metricOK && periodOK && period >= 0 && len(rest) == 0
			for id := range strings.FieldsSeq(fields[4]) {
				region, known := functions[id]
				regions, ok = append(regions, region), ok && known
			}
			if ok {
				err = r.addSample(tid, metric, period, regions)
			}
		default:
			ok = false
		}
		if err != nil {
			return err
		}
		if !ok {
			return r.in.Expected("a line of perf.sh, with events and functions that it has defined")
		}
	}
	return r.in.Expected(`the line "end"`)
}
