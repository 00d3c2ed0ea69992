package perf

import (
	"bytes"
	"slices"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
)

const firstLine = "# slipway perf 1"

// parseSummed reads what perf.sh writes. Tabs part the fields:
//
//	process   PID
//	elapsed   SECONDS
//	note      TEXT
//	event     NAME
//	step      EVENT  THE MEAN PERIOD, weighted by period
//	function  ID  OBJECT  FILE  LINE  NAME
//	address   ID  FUNCTION-ID  FILE  LINE, then NAME  FILE  LINE of each inlined function, the outermost first
//	stack     TID  EVENT  SUM-OF-PERIODS  IDS of functions and addresses, the innermost first
//	end
func (r *reader) parseSummed() error {
	p := &summedParser{reader: r, metrics: map[string]int{}}
	r.defined = r.defined[:0]
	for r.in.Next() {
		kind, rest := cutField(r.in.Bytes())
		if string(kind) == "end" {
			if r.in.Next() {
				return r.in.Expected("the end of the file")
			}
			return nil
		}
		if err := p.readLine(kind, rest); err != nil {
			return err
		}
	}
	return r.in.Expected(`the line "end"`)
}

// summedParser holds the events that a file of perf.sh has defined so far.
type summedParser struct {
	*reader
	metrics map[string]int
}

func (p *summedParser) readLine(kind, rest []byte) error {
	switch string(kind) {
	case "stack":
		return p.readStack(rest)
	case "address":
		return p.readAddress(rest)
	case "function":
		return p.readFunction(rest)
	case "process":
		pid, ok := lines.Index(string(rest))
		if !ok {
			return p.badLine()
		}
		p.process = pid
	case "elapsed":
		seconds, after, ok := lines.Number(rest)
		if !ok || len(after) > 0 {
			return p.badLine()
		}
		p.elapsed = seconds
	case "note":
		p.b.Note(p.rank, strings.ReplaceAll(string(rest), "\t", " "))
	case "step":
		return p.readStep(rest)
	case "event":
		metric, err := p.metric(string(rest), true)
		if err != nil {
			return err
		}
		p.metrics[string(rest)] = metric
		// Where there are no counters, perf records cpu-clock for cycles, even if it has that already.
		p.copies[metric]++
	default:
		return p.badLine()
	}
	return nil
}

func (p *summedParser) readStep(text []byte) error {
	event, text := cutField(text)
	metric, metricOK := p.metrics[string(event)]
	period, after, periodOK := lines.Number(text)
	if !metricOK || !periodOK || len(after) > 0 {
		return p.badLine()
	}
	p.steps[metric] = max(p.steps[metric], p.valueOf(metric, period))
	return nil
}

func (p *summedParser) readFunction(text []byte) error {
	id, text := cutIndex(text, '\t')
	frames, known := p.described[string(text)]
	if !known {
		fields := strings.SplitN(string(text), "\t", 4)
		if len(fields) < 4 {
			return p.badLine()
		}
		line, ok := lines.Index(fields[2])
		if !ok {
			return p.badLine()
		}
		region := p.region(function{name: fields[3], object: fields[0], file: fields[1]}, line)
		frames = []model.Frame{{Region: region, Line: model.NoLine}}
		if err := p.remember(text, frames); err != nil {
			return err
		}
	}
	return p.define(id, frames)
}

func (p *summedParser) readAddress(text []byte) error {
	id, text := cutIndex(text, '\t')
	functionID, text := cutIndex(text, '\t')
	holder := p.framesOf(functionID)
	if len(holder) != 1 {
		return p.badLine()
	}
	frames, known := p.described[string(text)]
	// The instances of a template have the same lines.
	if !known || frames[len(frames)-1].Region != holder[0].Region {
		frames = p.framesAt(holder[0].Region, strings.Split(string(text), "\t"))
		if frames == nil {
			return p.badLine()
		}
		if err := p.remember(text, frames); err != nil {
			return err
		}
	}
	return p.define(id, frames)
}

// framesAt returns the frames of an address in a function, the innermost first, or nil if its fields are wrong.
// What is inlined from the system's headers counts as a part of the line that uses it.
func (p *summedParser) framesAt(holder int32, fields []string) (frames []model.Frame) {
	if len(fields)%3 != 2 {
		return nil
	}
	object := p.b.Regions[holder].Group
	for at := 0; at < len(fields); at += 3 {
		file := fields[at]
		line, ok := lines.Index(fields[at+1])
		if !ok {
			return nil
		}
		frame := model.Frame{Region: holder, Line: p.line(holder, file, line)}
		switch {
		case at == 0:
		case frame.Line == model.NoLine:
			continue
		default:
			frame.Region = p.region(function{name: fields[at-1], object: object, file: file}, line)
		}
		frames = append(frames, frame)
	}
	slices.Reverse(frames)
	return frames
}

func (p *summedParser) remember(text []byte, frames []model.Frame) error {
	const most = 1_000_000
	if len(p.described) == most {
		clear(p.described)
	}
	p.described[string(text)] = frames
	return p.in.Limit(p.b.Overflow())
}

func (p *summedParser) define(id int, frames []model.Frame) error {
	if id < 0 {
		return p.badLine()
	}
	if id > 1_000_000 {
		return p.in.Limitf("a file may define at most 1,000,000 functions and addresses")
	}
	for id >= len(p.defined) {
		p.defined = append(p.defined, nil)
	}
	p.defined[id] = frames
	return nil
}

// framesOf returns nil for an id that the file has not defined.
func (p *summedParser) framesOf(id int) []model.Frame {
	if id < 0 || id >= len(p.defined) {
		return nil
	}
	return p.defined[id]
}

func (p *summedParser) readStack(text []byte) error {
	tid, text := cutIndex(text, '\t')
	event, text := cutField(text)
	metric, metricOK := p.metrics[string(event)]
	periods, ids, periodsOK := lines.Number(text)
	if tid < 0 || !metricOK || !periodsOK || periods < 0 || len(ids) == 0 || ids[0] != '\t' {
		return p.badLine()
	}
	from := len(p.frames)
	for ids = ids[1:]; len(ids) > 0 && len(p.frames)-from <= maxDepth; {
		var id int
		id, ids = cutIndex(ids, ' ')
		frames := p.framesOf(id)
		if frames == nil {
			return p.badLine()
		}
		// Nearly every id is one frame, for which a copy of the slice would cost a call.
		p.frames = append(p.frames, frames[0])
		if len(frames) > 1 {
			p.frames = append(p.frames, frames[1:]...)
		}
	}
	return p.keepStack(tid, metric, periods, from)
}

func (p *summedParser) badLine() error {
	return p.in.Expected("a line of perf.sh, with events and functions that it has defined")
}

func cutField(text []byte) (field, rest []byte) {
	if at := bytes.IndexByte(text, '\t'); at >= 0 {
		return text[:at], text[at+1:]
	}
	return text, nil
}

// cutIndex reads up to nine digits, which a separator or the end must follow. For anything else it returns -1.
func cutIndex(text []byte, separator byte) (index int, rest []byte) {
	end := 0
	for ; end < len(text) && text[end]-'0' <= 9; end++ {
		index = 10*index + int(text[end]-'0')
	}
	switch {
	case end == 0 || end > 9:
	case end == len(text):
		return index, nil
	case text[end] == separator:
		return index, text[end+1:]
	}
	return -1, nil
}
