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
	p := &summedParser{reader: r, functions: map[string]int32{}, metrics: map[string]int{}}
	for r.in.Next() {
		fields := strings.SplitN(r.in.Text(), "\t", 6)
		if fields[0] == "end" {
			if r.in.Next() {
				return r.in.Expected("the end of the file")
			}
			return nil
		}
		if err := p.readLine(fields); err != nil {
			return err
		}
	}
	return r.in.Expected(`the line "end"`)
}

// summedParser holds the functions and events that a file of perf.sh has defined so far.
type summedParser struct {
	*reader
	functions map[string]int32
	metrics   map[string]int
	// regions is the memory of one stack after another.
	regions []int32
}

func (p *summedParser) readLine(fields []string) error {
	switch {
	case fields[0] == "process" && len(fields) == 2:
		pid, ok := lines.Index(fields[1])
		if !ok {
			return p.badLine()
		}
		p.process = pid
	case fields[0] == "note" && len(fields) > 1:
		p.b.Note(p.rank, strings.Join(fields[1:], " "))
	case fields[0] == "event" && len(fields) == 2:
		metric, err := p.metric(fields[1], true)
		if err != nil {
			return err
		}
		p.metrics[fields[1]] = metric
		// Where there are no counters, perf records cpu-clock for cycles, even if it has that already.
		p.copies[metric]++
	case fields[0] == "function" && len(fields) == 6:
		return p.readFunction(fields[1], fields[2], fields[3], fields[4], fields[5])
	case fields[0] == "stack" && len(fields) == 5:
		return p.readStack(fields[1], fields[2], fields[3], fields[4])
	default:
		return p.badLine()
	}
	return nil
}

func (p *summedParser) readFunction(id, object, file, lineText, name string) error {
	line, ok := lines.Index(lineText)
	if !ok {
		return p.badLine()
	}
	p.functions[id] = p.region(name, object, file, line)
	if len(p.functions) > 1_000_000 {
		return p.in.Limitf("a file may define at most 1,000,000 functions")
	}
	return p.in.Limit(p.b.Overflow())
}

func (p *summedParser) readStack(tidText, event, periodText, ids string) error {
	tid, tidOK := lines.Index(tidText)
	metric, metricOK := p.metrics[event]
	period, rest, periodOK := lines.Number([]byte(periodText))
	if !tidOK || !metricOK || !periodOK || period < 0 || len(rest) > 0 {
		return p.badLine()
	}
	p.regions = p.regions[:0]
	for id := range strings.FieldsSeq(ids) {
		region, known := p.functions[id]
		if !known {
			return p.badLine()
		}
		p.regions = append(p.regions, region)
	}
	return p.addSample(tid, metric, period, p.regions)
}

func (p *summedParser) badLine() error {
	return p.in.Expected("a line of perf.sh, with events and functions that it has defined")
}
