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
			if h.period, _, h.hasPeriod = lines.Number([]byte(found[3])); !h.hasPeriod {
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

// parseScript reads the text of perf script, from the current line. A call chain has
// a tab before each frame, and an empty line after the last.
func (r *reader) parseScript() error {
	var (
		sample  *heading
		regions []int32
		inChain bool
		metrics = map[heading]int{}
	)
	flush := func() (err error) {
		if sample == nil {
			return nil
		}
		event := heading{event: sample.event, hasPeriod: sample.hasPeriod}
		if _, known := metrics[event]; !known {
			if metrics[event], err = r.metric(sample.event, sample.hasPeriod); err != nil {
				return err
			}
		}
		if r.process == 0 {
			r.process = sample.pid
		}
		err = r.addSample(sample.tid, metrics[event], sample.period, regions)
		sample, regions, inChain = nil, regions[:0], false
		return err
	}
	for more := r.in.Bytes() != nil; more; more = r.in.Next() {
		var err error
		switch line := r.in.Text(); {
		case line == "":
			err = flush()
		case line[0] == '#' && sample == nil:
		case line[0] == '\t' && sample != nil:
			region, ok := r.frame(line)
			if !ok {
				return r.in.Expected("a frame of ADDRESS FUNCTION (OBJECT)")
			}
			if regions, inChain = append(regions, region), true; len(regions) > maxDepth {
				err = flush()
			}
		case len(regions) > 0 && strings.HasPrefix(line, "  ") && sourceLine.MatchString(line):
			r.place(regions[len(regions)-1], sourceLine.FindStringSubmatch(line))
		case strings.Contains(line, " PERF_RECORD_"):
			if strings.Contains(line, " PERF_RECORD_LOST") {
				r.b.Note(r.rank, "perf lost samples; record at a lower frequency")
			}
		default:
			next, ok := parseHeading(line)
			if !ok {
				return r.in.Expected("a sample of perf script, with its thread and event")
			}
			err = flush()
			sample, inChain = &next, next.frame == ""
			if region, ok := r.frame(next.frame); ok {
				regions = append(regions, region)
			}
		}
		if err != nil {
			return err
		}
	}
	if inChain && len(regions) > 0 {
		return r.in.Expected("the empty line after a call chain")
	}
	if sample == nil && len(r.stacks) == 0 {
		r.b.Note(r.rank, "perf script printed no sample")
	}
	return flush()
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

// place keeps the least line that was sampled, since the text does not say where a function starts.
func (r *reader) place(id int32, found []string) {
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
