package perf

import (
	"regexp"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/symbol"
)

// heading is a sample's first line: COMM [PID/]TID [[CPU]] [TIME:] [PERIOD] EVENT: [FRAME].
type heading struct {
	pid, tid  int
	event     string
	period    float64
	hasPeriod bool
	frame     string
}

// The command's name may hold blanks and digits, so the pattern with the time is tried first.
var headings = []*regexp.Regexp{
	regexp.MustCompile(`^.*? (?:(\d+)/)?(\d+) +(?:\[\d+\] +)?\d+\.\d+: +(?:(\d+) +)?(\S+):(?: |$)`),
	regexp.MustCompile(`^(?:.*? )??(?:(\d+)/)?(\d+) +(?:\[\d+\] +)?(?:(\d+) +)?([a-zA-Z]\S*):(?: |$)`),
}

func parseHeading(line string) (h heading, ok bool) {
	// The frame is no part of the match, and is the long part of the line.
	start := line[:min(len(line), 256)]
	for _, pattern := range headings {
		if found := pattern.FindStringSubmatch(strings.TrimSuffix(start, "\r")); found != nil {
			h.pid, _ = lines.Index(found[1])
			h.tid, ok = lines.Index(found[2])
			h.period, _, h.hasPeriod = lines.Number([]byte(found[3]))
			if !h.hasPeriod {
				h.period = 1
			}
			h.event, h.frame = found[4], strings.TrimSpace(line[len(found[0]):])
			return h, ok
		}
	}
	return h, false
}

// sourceLine matches what -F +srcline puts under a frame. It is "OBJECT[ADDRESS]" where perf knows no line.
var sourceLine = regexp.MustCompile(`^  (?:(\S.*):(\d+)|\S.*\[[0-9a-f]+\]|\S+\+\d+)(?: \(inlined\))?$`)

// scriptParser reads the text of perf script, one sample at a time.
type scriptParser struct {
	*reader
	// metrics has the metric of each event. Its keys have only event and hasPeriod set.
	metrics map[heading]int

	// sample is the heading of the open sample, or nil, and regions holds its frames so far.
	sample  *heading
	regions []int32
	// inChain is set if the open sample has a call chain.
	inChain bool
}

// parseScript reads the text of perf script, from the current line. A call chain has
// a tab before each frame, and an empty line after the last.
func (r *reader) parseScript() error {
	p := &scriptParser{reader: r, metrics: map[heading]int{}}
	for more := r.in.Bytes() != nil; more; more = r.in.Next() {
		if err := p.readLine(r.in.Text()); err != nil {
			return err
		}
	}
	if p.inChain && len(p.regions) > 0 {
		return r.in.Expected("the empty line after a call chain")
	}
	if p.sample == nil && len(r.stacks) == 0 {
		r.b.Note(r.rank, "perf script printed no sample")
	}
	return p.endSample()
}

func (p *scriptParser) readLine(line string) error {
	switch {
	case line == "":
		return p.endSample()
	case line[0] == '#' && p.sample == nil:
	case line[0] == '\t' && p.sample != nil:
		return p.readFrame(line)
	case len(p.regions) > 0 && strings.HasPrefix(line, "  ") && sourceLine.MatchString(line):
		p.setSourceLine(p.regions[len(p.regions)-1], sourceLine.FindStringSubmatch(line))
	case strings.Contains(line, " PERF_RECORD_LOST"):
		p.b.Note(p.rank, "perf lost samples; record at a lower frequency")
	case strings.Contains(line, " PERF_RECORD_"):
	default:
		return p.beginSample(line)
	}
	return nil
}

// beginSample ends the open sample, and opens the one that has this heading.
func (p *scriptParser) beginSample(line string) error {
	next, ok := parseHeading(line)
	if !ok {
		return p.in.Expected("a sample of perf script, with its thread and event")
	}
	if err := p.endSample(); err != nil {
		return err
	}
	p.sample, p.inChain = &next, next.frame == ""
	if region, ok := p.frame(next.frame); ok {
		p.regions = append(p.regions, region)
	}
	return nil
}

// readFrame adds a frame to the open sample's call chain.
func (p *scriptParser) readFrame(line string) error {
	region, ok := p.frame(line)
	if !ok {
		return p.in.Expected("a frame of ADDRESS FUNCTION (OBJECT)")
	}
	p.regions = append(p.regions, region)
	p.inChain = true
	if len(p.regions) > maxDepth {
		// addSample reports the limit.
		return p.endSample()
	}
	return nil
}

// endSample adds the open sample, if there is one, to the file's stacks.
func (p *scriptParser) endSample() error {
	if p.sample == nil {
		return nil
	}
	event := heading{event: p.sample.event, hasPeriod: p.sample.hasPeriod}
	if _, known := p.metrics[event]; !known {
		metric, err := p.metric(event.event, event.hasPeriod)
		if err != nil {
			return err
		}
		p.metrics[event] = metric
	}
	if p.process == 0 {
		p.process = p.sample.pid
	}
	err := p.addSample(p.sample.tid, p.metrics[event], p.sample.period, p.regions)
	p.sample, p.regions, p.inChain = nil, p.regions[:0], false
	return err
}

// frame reads "ADDRESS FUNCTION+0xOFFSET (OBJECT)", of which the offset and the object may be absent.
func (r *reader) frame(text string) (region int32, ok bool) {
	address, name, _ := strings.Cut(strings.TrimSpace(text), " ")
	if name == "" || strings.Trim(address, "0123456789abcdef") != "" {
		return 0, false
	}
	object := ""
	if open := symbol.Opening(name); open > 0 && name[open-1] == ' ' {
		name, object = name[:open-1], name[open+1:len(name)-1]
	}
	if offset := strings.LastIndex(name, "+0x"); offset > 0 {
		name = name[:offset]
	}
	if object == "inlined" {
		object = ""
	}
	key := name + "\n" + object
	region, known := r.frames[key]
	if !known {
		region = r.region(name, object, "", 0)
		r.frames[key] = region
	}
	return region, true
}

// setSourceLine keeps the least line that was sampled, since the text does not say where a function starts.
func (r *reader) setSourceLine(id int32, found []string) {
	region := &r.b.Regions[id]
	line, ok := lines.Index(found[2])
	switch {
	case !ok || line == 0:
	case region.File == "":
		region.File, region.Line = found[1], line
		region.Name = symbol.Bare(region.Name, region.File)
	case region.File == found[1]:
		region.Line = min(region.Line, line)
	}
}
