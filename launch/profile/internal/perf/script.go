package perf

import (
	"encoding/binary"
	"path"
	"regexp"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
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

	// seen has the index in stacks of each distinct thread, event and frames, and key is the memory of its keys.
	seen map[string]int
	key  []byte

	// sample is the heading of the open sample, or nil, and chain holds its frames so far.
	sample *heading
	chain  []model.Frame
	// inChain is set if the open sample has a call chain.
	inChain bool
}

// parseScript reads the text of perf script, from the current line. A call chain has
// a tab before each frame, and an empty line after the last.
func (r *reader) parseScript() error {
	p := &scriptParser{reader: r, metrics: map[heading]int{}, seen: map[string]int{}}
	for more := r.in.Bytes() != nil; more; more = r.in.Next() {
		if err := p.readLine(r.in.Text()); err != nil {
			return err
		}
	}
	if p.inChain && len(p.chain) > 0 {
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
	case len(p.chain) > 0 && strings.HasPrefix(line, "  ") && sourceLine.MatchString(line):
		p.setSourceLine(&p.chain[len(p.chain)-1], sourceLine.FindStringSubmatch(line))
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
	p.addFrame(next.frame)
	return nil
}

// readFrame adds a frame to the open sample's call chain.
func (p *scriptParser) readFrame(line string) error {
	if !p.addFrame(line) {
		return p.in.Expected("a frame of ADDRESS FUNCTION (OBJECT)")
	}
	p.inChain = true
	if len(p.chain) > maxDepth {
		// keepStack reports the limit.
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
	err := p.addSample(p.sample.tid, p.metrics[event], p.sample.period)
	p.sample, p.chain, p.inChain = nil, p.chain[:0], false
	return err
}

// addSample adds the open sample's period to the stack that has its frames.
func (p *scriptParser) addSample(tid, metric int, period float64) error {
	p.key = binary.AppendVarint(binary.AppendVarint(p.key[:0], int64(tid)), int64(metric))
	for _, frame := range p.chain {
		p.key = binary.AppendVarint(binary.AppendVarint(p.key, int64(frame.Region)), int64(frame.Line))
	}
	if index, known := p.seen[string(p.key)]; known {
		p.stacks[index].periods += period
		return nil
	}
	p.seen[string(p.key)] = len(p.stacks)
	from := len(p.frames)
	p.frames = append(p.frames, p.chain...)
	if err := p.keepStack(tid, metric, period, from); err != nil {
		return err
	}
	return p.in.Limit(p.b.Overflow())
}

// addFrame reads "ADDRESS FUNCTION+0xOFFSET (OBJECT)", of which the offset and the object may be absent.
func (p *scriptParser) addFrame(text string) (ok bool) {
	address, name, _ := strings.Cut(strings.TrimSpace(text), " ")
	if name == "" || strings.Trim(address, "0123456789abcdef") != "" {
		return false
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
	p.chain = append(p.chain, model.Frame{Region: p.region(function{name: name, object: object}, 0), Line: model.NoLine})
	return true
}

// setSourceLine gives a frame its line. A region keeps the least line that was sampled, since the text
// does not say where a function starts.
func (r *reader) setSourceLine(frame *model.Frame, found []string) {
	region, file := &r.b.Regions[frame.Region], found[1]
	line, ok := lines.Index(found[2])
	if !ok || line == 0 || region.Group == model.MPIGroup {
		return
	}
	// An inlined function has no object. Those of the C library have paths such as ./io/../sysdeps/read.c.
	if region.Group != "" || path.IsAbs(file) || !strings.Contains(file, "/") {
		frame.Line = r.line(frame.Region, file, line)
	}
	switch region.File {
	case "":
		region.File, region.Line = file, line
		region.Name = symbol.Bare(region.Name, region.File)
	case file:
		region.Line = min(region.Line, line)
	}
}
