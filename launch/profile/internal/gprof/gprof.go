// Package gprof reads the flat profile and the call graph that GNU gprof prints.
//
// gprof samples only the executable, so time in shared libraries such as MPI is absent, and
// all threads are one. It shares out a function's time among its callers by their calls, and
// gives no time to calls within a cycle. gprof.sh adds lines that start with "# slipway".
package gprof

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
	"slipway/launch/profile/internal/symbol"
)

const (
	firstLine  = "# slipway gprof 1"
	notePrefix = "# slipway note: "
	lastLine   = "# slipway end"
)

// Is reports whether a file that starts with head is gprof's text.
func Is(head []byte) bool {
	head = bytes.TrimSpace(head)
	return bytes.HasPrefix(head, []byte(firstLine)) ||
		bytes.HasPrefix(head, []byte("Flat profile:")) ||
		bytes.HasPrefix(head, []byte("Call graph"))
}

// Read reads one file for each rank.
func Read(b *model.Builder, in *lines.Reader, files []model.File, _ int) error {
	metric := model.Metric{Name: "time", Unit: model.Seconds, Aliases: []string{model.CPUTime}}
	if _, err := b.AddMetric(metric); err != nil {
		return err
	}
	regions := map[string]int32{}
	for _, file := range files {
		p := &parser{b: b, in: in, rank: file.Rank, regions: regions, inGraph: map[int32]bool{}}
		if err := in.Read(file.Path, p.parse); err != nil {
			return err
		}
	}
	if len(b.Threads) > 0 && !hasTime(b.Threads) {
		b.Warn("gprof took no sample: it looks 100 times a second, " +
			"and only at the executable, not at libraries such as MPI; the calls are exact")
	}
	return nil
}

func hasTime(threads []model.Thread) bool {
	for _, thread := range threads {
		for i := range thread.Regions.IDs {
			if thread.Regions.Row(i).Exclusive(0) > 0 {
				return true
			}
		}
	}
	return false
}

// parser reads the file of one rank.
type parser struct {
	b       *model.Builder
	in      *lines.Reader
	rank    int
	regions map[string]int32
	// The sections that were seen.
	hasFlat, hasGraph bool
	// inGraph marks the regions that have their inclusive time and calls from the call graph.
	inGraph map[int32]bool
}

func (p *parser) parse() error {
	for p.in.Next() {
		if len(bytes.TrimSpace(p.in.Bytes())) > 0 {
			break
		}
	}
	if !Is(p.in.Bytes()) {
		return p.in.Expected(`gprof's "Flat profile:"`)
	}
	wrapped, ended := p.in.Text() == firstLine, false
	for p.in.Next() {
		var err error
		line := strings.TrimSpace(p.in.Text())
		heading := strings.Join(strings.Fields(line), " ")
		switch {
		case strings.HasPrefix(line, notePrefix):
			p.b.Note(p.rank, line[len(notePrefix):])
		case line == lastLine:
			ended = true
		case strings.HasPrefix(heading, "time seconds seconds calls") && !p.hasFlat && !p.hasGraph:
			p.begin()
			p.hasFlat = true
			err = p.readFlat()
		case strings.HasPrefix(heading, "index % time self children called") && !p.hasGraph:
			p.begin()
			p.hasGraph = true
			err = p.readGraph()
		}
		if err != nil {
			return err
		}
	}
	switch {
	case wrapped && !ended:
		return p.in.Expected(strconv.Quote(lastLine))
	case p.hasFlat || p.hasGraph:
		p.end()
	case !wrapped:
		return p.in.Expected("the first table")
	}
	return nil
}

func (p *parser) begin() {
	if !p.hasFlat {
		p.b.Begin(p.rank, 0)
	}
}

func (p *parser) end() {
	for _, id := range p.b.Entered() {
		if !p.inGraph[id] {
			row := p.b.RegionRow(id)
			row.Add(0, 0, row.Exclusive(0))
		}
	}
	p.b.End()
	if !p.hasGraph {
		p.b.Note(p.rank, "there is no call graph, so inclusive times equal exclusive ones; "+
			"compile with -pg as well as link with it, and run gprof without -p")
	}
}

// nextRow moves to the next row of a table. A form feed or an empty line ends it.
func (p *parser) nextRow() (row string, ok bool, err error) {
	if err := p.b.Overflow(); err != nil {
		return "", false, p.in.Limit(err)
	}
	p.in.Next()
	row = strings.TrimSpace(p.in.Text())
	return row, row != "", nil
}

const (
	seconds = `(\d{1,15}\.\d+)`
	count   = `(\d{1,20})`
	// selfAndChildren is the two times of a row of the call graph, which ends with nameAndIndex.
	selfAndChildren = seconds + ` +` + seconds
	nameAndIndex    = ` +(\S.*) [\[(]\d+[\])]$`
)

var (
	flatRow = regexp.MustCompile(`^\S+ +\S+ +` + seconds + `(?: +` + count + ` +[\d.]+ +[\d.]+)? +(\S.*)$`)
	// The count after "+" is of recursive calls.
	primaryRow = regexp.MustCompile(
		`^\[\d+\] +\S+ +` + selfAndChildren + `(?: +` + count + `(?:\+` + count + `)?)?` + nameAndIndex)
	arcRow    = regexp.MustCompile(`^(?:` + selfAndChildren + ` +)?` + count + `(?:[/+]\d+)?` + nameAndIndex)
	cycleMark = regexp.MustCompile(` <cycle \d+>$`)
	// --inline-file-names appends (FILE:LINE), and -l appends (FILE:LINE @ ADDRESS).
	lineMark = regexp.MustCompile(`:(\d+)(?: @ [0-9a-f]+)?\)$`)
)

func number(text string) float64 {
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

func (p *parser) readFlat() error {
	for {
		text, ok, err := p.nextRow()
		if !ok {
			return err
		}
		found := flatRow.FindStringSubmatch(text)
		if found == nil {
			return p.in.Expected("a row of the flat profile")
		}
		row := p.b.RegionRow(p.region(found[3]))
		row.Add(0, number(found[1]), 0)
		row.AddCalls(number(found[2]), 0)
	}
}

// readGraph reads entries of callers, the function itself and its callees. The callers
// are passed over, since each arc is also among the callees of its caller.
func (p *parser) readGraph() error {
	const none = -1
	caller, within := int32(none), false
	for {
		text, ok, err := p.nextRow()
		if err != nil || !ok && !within {
			return err
		}
		within = true
		if strings.HasPrefix(text, "-----") {
			caller, within = none, false
		} else if found := primaryRow.FindStringSubmatch(text); found != nil {
			if !strings.HasPrefix(found[5], "<cycle ") {
				caller = p.region(found[5])
				p.addFunction(caller, number(found[1]), number(found[2]), number(found[4]), number(found[3]))
			}
		} else if found := arcRow.FindStringSubmatch(text); found != nil {
			if caller != none {
				p.addArc(caller, p.region(found[4]), number(found[1]), number(found[2]), number(found[3]))
			}
		} else if text != "<spontaneous>" {
			return p.in.Expected("a row of the call graph")
		}
	}
}

func (p *parser) addFunction(id int32, self, children, recursiveCalls, calls float64) {
	p.inGraph[id] = true
	row := p.b.RegionRow(id)
	row.Add(0, 0, self+children)
	row.AddCalls(recursiveCalls, 0)
	if !p.hasFlat {
		row.Add(0, self, 0)
		row.AddCalls(calls, 0)
	}
}

func (p *parser) addArc(caller, callee int32, self, children, calls float64) {
	p.b.RegionRow(callee)
	p.b.RegionRow(caller).AddCalls(0, calls)
	row := p.b.EdgeRow(p.b.Edge(caller, callee))
	row.AddCalls(calls, 0)
	row.Add(0, self, self+children)
}

func (p *parser) region(text string) int32 {
	if id, known := p.regions[text]; known {
		return id
	}
	region := model.Region{Label: cycleMark.ReplaceAllString(text, "")}
	if found := lineMark.FindStringSubmatchIndex(region.Label); found != nil {
		label, open := region.Label, symbol.Opening(region.Label)
		if open > 0 && open < found[0] {
			region.Label, region.File = strings.TrimSpace(label[:open]), label[open+1:found[0]]
			region.Line, _ = lines.Index(label[found[2]:found[3]])
		}
	}
	region.Name = symbol.Bare(region.Label, region.File)
	p.regions[text] = p.b.Region(region)
	return p.regions[text]
}
