package tau

import (
	"regexp"
	"slices"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
	"slipway/launch/profile/internal/symbol"
)

const (
	arrow         = " => "
	throttledMark = "[THROTTLED]"
	maxEventBytes = 1 << 30
	// eventOverhead is about the memory that an event takes beside its name.
	eventOverhead = 200
)

// event is the meaning of a row's name, worked out once for all threads.
type event struct {
	name   string
	isPath bool
	region int32
	// The rest is for a call path, once it is resolved.
	steps               []int32
	edge, path          int32
	recursive, overlaps bool
	sample              *sample
	// In a file, tail is what last followed its values, and next is the event of the row after.
	tail string
	next *event
}

// event returns what a row's name means. Only the group tells a call path from a timer named "a => b".
func (r *reader) event(name, group string) (*event, error) {
	isPath := strings.Contains(group, "TAU_CALLPATH") && strings.Contains(name, arrow)
	if e := r.events[name]; e != nil && e.isPath == isPath {
		return e, nil
	}
	e := &event{name: name, isPath: isPath}
	r.events[name] = e
	r.eventBytes += len(name) + eventOverhead
	if r.eventBytes > maxEventBytes {
		return nil, r.in.Limitf("the names of timers and call paths may take at most 1 GiB")
	}
	if !isPath {
		e.region = r.region(name, group)
		r.hasArrow = r.hasArrow || strings.Contains(name, arrow)
	}
	return e, r.in.Limit(r.b.Overflow())
}

// labelOf is what is the same in each mention of a timer: TAU pads names with
// blanks, and marks only the flat row, and only on the ranks that throttled it.
func labelOf(name string) (label string, throttled bool) {
	label, throttled = strings.CutSuffix(strings.TrimSpace(name), throttledMark)
	return strings.TrimSpace(label), throttled
}

func (r *reader) region(name, group string) int32 {
	label, throttled := labelOf(name)
	id, known := r.regions[label]
	if !known {
		id = r.b.Region(describe(label, strings.TrimSpace(group)))
		r.regions[label] = id
	}
	if throttled {
		r.throttled[id] = true
	}
	return id
}

// sourceLocation matches "[{FILE} {LINE,COLUMN}]", "[{FILE} {LINE}]" and "[{FILE} {LINE,COLUMN}-{LINE,COLUMN}]".
var sourceLocation = regexp.MustCompile(` *\[\{(.*)\} *\{(\d+)[-\d, {}]*\}\]`)

// describe makes the region of a timer, with the bare name, file and line that its label holds.
func describe(label, group string) model.Region {
	region := model.Region{Name: label, Label: label, Group: group}
	found := sourceLocation.FindStringSubmatchIndex(label)
	if found != nil && found[0] > 0 {
		region.Name = label[:found[0]] + label[found[1]:]
		// With line 0, the file is the executable, or "UNKNOWN".
		if line, ok := lines.Index(label[found[4]:found[5]]); ok && line > 0 {
			region.File, region.Line = label[found[2]:found[3]], line
		}
	}
	region.Overlaps = overlaps(label, group)
	if group == "TAU_USER" && found == nil {
		return region
	}
	// A tag such as [PTHREAD] stays, since the function has a row of its own too.
	name, tag := strings.TrimPrefix(region.Name, "[SAMPLE] "), ""
	if strings.HasPrefix(name, "Loop: ") {
		tag = "Loop: "
	} else if end := strings.Index(name, "] "); end > 0 && name[0] == '[' {
		tag = name[:end+2]
	}
	region.Name = tag + symbol.Bare(strings.TrimSpace(name[len(tag):]), region.File)
	if !region.Overlaps {
		region.Kind = kindOf(region.Name, group)
	}
	return region
}

// overlaps reports whether a row repeats values that are in the timers, as those of samples and parameters do.
func overlaps(label, group string) bool {
	for _, tag := range []string{"[SAMPLE] ", "[CONTEXT] ", "[UNWIND] ", "[SUMMARY] ", "[CALLSITE] "} {
		if group != "TAU_USER" && strings.HasPrefix(label, tag) {
			return true
		}
	}
	return strings.Contains(group, "TAU_PARAM")
}

// resolve splits a call path into its timers.
func (r *reader) resolve(e *event) error {
	const maxDepth = 10_000
	pieces := strings.SplitN(e.name, arrow, maxDepth+1)
	if len(pieces) > maxDepth {
		return r.in.Limitf("a call path may have at most 10,000 levels")
	}
	for len(pieces) > 0 {
		count := r.piecesOfFirst(pieces, len(e.steps) == 0)
		region := r.region(strings.Join(pieces[:count], arrow), "")
		e.steps = append(e.steps, region)
		pieces = pieces[count:]
		e.overlaps = e.overlaps || r.b.Regions[region].Overlaps
	}
	last := len(e.steps) - 1
	e.edge = r.b.Edge(e.steps[last-1], e.steps[last])
	e.recursive = slices.Contains(e.steps[:last], e.steps[last])
	e.sample = r.sampleOf(e.steps)
	if !e.overlaps {
		e.path = model.NoParent
		for _, region := range e.steps {
			e.path = r.b.Path(e.path, region)
		}
	}
	return nil
}

// piecesOfFirst returns how many pieces make the first timer's name, which may itself hold arrows.
func (r *reader) piecesOfFirst(pieces []string, atTop bool) int {
	const maxArrows = 4
	most := min(len(pieces), maxArrows+1)
	if atTop {
		most = min(most, len(pieces)-1)
	}
	for count := most; r.hasArrow && count > 1; count-- {
		label, _ := labelOf(strings.Join(pieces[:count], arrow))
		if _, known := r.regions[label]; known {
			return count
		}
	}
	return 1
}
