package callgrind

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
)

// parser reads one file, which has several parts if callgrind ran with --combine-dumps.
type parser struct {
	*reader
	rank, thread, pid int
	parts             int
	// byCallgrind is false for other programs that write this format, and need not write totals.
	byCallgrind bool
	inBody      bool
	hasEvents   bool
	times       map[string]float64

	objects, files, functionNames names
	// here is the current function, and source is the file of its current lines.
	here, callee function
	source       string
	current      *level

	// position has a number for each word of "positions:", and lineAt is the index of "line".
	position      []uint64
	lineAt        int
	costs, totals []float64

	// part has the current part's costs by line and call, and values is the memory for those of one line.
	part   *costs
	values []float64
}

func newParser(r *reader, rank int) *parser {
	return &parser{
		reader:        r,
		rank:          rank,
		pid:           -1,
		times:         map[string]float64{},
		objects:       names{},
		files:         names{},
		functionNames: names{},
		position:      []uint64{0},
	}
}

func (p *parser) parse() error {
	empty, finished := true, false
	for p.in.Next() {
		line := p.in.Bytes()
		empty = false
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		var err error
		end := bytes.IndexAny(line, "=:")
		switch {
		case startsPosition(line):
			err = p.ownCost(line)
		case end < 0:
			err = p.in.Expected("a line of callgrind's format")
		case line[end] == '=':
			err = p.specification(string(line[:end]), strings.TrimSpace(string(line[end+1:])))
		default:
			err = p.header(string(line[:end]), strings.TrimSpace(string(line[end+1:])))
		}
		if err != nil {
			return err
		}
		if err := p.b.Overflow(); err != nil {
			return p.in.Limit(err)
		}
		finished = bytes.HasPrefix(line, []byte("totals:"))
	}
	switch {
	case empty || finished:
	case p.byCallgrind || !p.inBody:
		return p.in.Expected(`the line "totals:"`)
	default:
		p.endPart()
	}
	return nil
}

func startsPosition(line []byte) bool {
	return len(line) > 0 && (line[0]-'0' <= 9 || line[0] == '+' || line[0] == '-' || line[0] == '*')
}

// header reads a line of KEY: VALUE.
func (p *parser) header(key, value string) error {
	switch key {
	case "creator":
		p.byCallgrind = strings.HasPrefix(value, "callgrind")
	case "pid":
		p.pid, _ = lines.Index(value)
	case "part":
		p.endPart()
	case "thread":
		p.endPart()
		number, ok := lines.Index(value)
		if !ok || number == 0 {
			return p.in.Expected("a thread's number, from 1")
		}
		p.thread = number - 1
	case "positions":
		words := strings.Fields(value)
		if len(words) == 0 || len(words) > 3 {
			return p.in.Expected("positions from instr, bb and line")
		}
		p.position, p.lineAt = make([]uint64, len(words)), slices.Index(words, "line")
	case "event":
		if found := timeEvent.FindStringSubmatch(value); found != nil && len(p.times) < 64 {
			p.times[found[1]] = perSecond[found[2]]
		}
	case "events":
		p.endPart()
		events := strings.Fields(value)
		if len(events) == 0 {
			return p.in.Expected("the names of events")
		}
		p.hasEvents, p.costs, p.totals = true, make([]float64, len(events)), make([]float64, len(events))
		return p.setEvents(events, p.times)
	case "totals":
		return p.checkTotals(value)
	}
	return nil
}

func (p *parser) beginPart() error {
	if !p.hasEvents {
		return p.in.Expected(`the line "events:"`)
	}
	if !p.inBody {
		p.inBody = true
		p.parts++
		p.b.Begin(p.rank, p.thread)
		p.part = newCosts(p.b)
	}
	return nil
}

func (p *parser) endPart() {
	if p.inBody {
		p.inBody, p.current = false, nil
		clear(p.totals)
		p.part.finish()
		p.b.End()
	}
}

func (p *parser) checkTotals(value string) error {
	if err := p.beginPart(); err != nil {
		return err
	}
	if err := p.readCosts([]byte(value)); err != nil {
		return err
	}
	for i, stated := range p.costs {
		if p.byCallgrind && math.Abs(stated-p.totals[i]) > 1e-12*stated {
			return p.in.Errorf("the lines add up to %.0f %s, not to %.0f, so part of the file is lost",
				p.totals[i], p.events[i], stated)
		}
	}
	p.endPart()
	return nil
}

// specification reads a line of KEY=VALUE.
func (p *parser) specification(key, value string) (err error) {
	if err := p.beginPart(); err != nil {
		return err
	}
	switch key {
	case "ob":
		p.here.object, err = p.objects.expand(p.in, value)
	case "fl":
		p.source, err = p.files.expand(p.in, value)
		p.here.file = p.source
	case "fi", "fe":
		p.source, err = p.files.expand(p.in, value)
	case "fn":
		p.here.name, err = p.functionNames.expand(p.in, value)
		if err == nil {
			p.current, p.source = p.levelOf(p.here), p.here.file
		}
	case "cob":
		p.callee.object, err = p.objects.expand(p.in, value)
	case "cfi", "cfl":
		p.callee.file, err = p.files.expand(p.in, value)
	case "cfn":
		p.callee.name, err = p.functionNames.expand(p.in, value)
	case "calls":
		err = p.call([]byte(value))
	case "jfi":
		_, err = p.files.expand(p.in, value)
	case "jfn", "frfn":
		_, err = p.functionNames.expand(p.in, value)
	case "jump", "jcnd", "rec":
	default:
		err = p.in.Expected("a line of callgrind's format")
	}
	return err
}

// ownCost reads a line with the exclusive costs of a position in the current function.
func (p *parser) ownCost(line []byte) error {
	if p.current == nil {
		return p.in.Expected(`"fn=" before a cost`)
	}
	if err := p.readCostLine(line); err != nil {
		return err
	}
	for i, cost := range p.costs {
		p.totals[i] += cost
	}
	p.values = p.appendValues(p.values[:0], p.costs)
	addValues(p.b.RegionRow(p.current.region), p.values, true, p.current.outermost)
	p.part.addOwn(p.current, p.line(), p.values)
	if p.lineAt >= 0 && p.source == p.here.file {
		p.sawLine(p.current.region, p.position[p.lineAt], false)
	}
	return nil
}

// call reads "calls=COUNT TARGET" and the line after it.
func (p *parser) call(text []byte) error {
	count, rest, ok := lines.Number(text)
	target := slices.Clone(p.position)
	if ok {
		_, ok = readPosition(rest, target)
	}
	if !ok || count < 0 || p.current == nil || p.callee.name == "" {
		return p.in.Expected(`"calls=COUNT TARGET" after "fn=" and "cfn="`)
	}
	// The callee's object and file are given only where they differ from those of the call.
	if p.callee.object == "" {
		p.callee.object = p.here.object
	}
	if p.callee.file == "" {
		p.callee.file = p.source
	}
	caller, callee := p.current, p.levelOf(p.callee)
	p.callee.object, p.callee.file = "", ""
	if p.lineAt >= 0 && count > 0 {
		p.sawLine(callee.region, target[p.lineAt], true)
	}

	p.in.Next()
	if !startsPosition(p.in.Bytes()) {
		return p.in.Expected("the cost of a call")
	}
	if err := p.readCostLine(p.in.Bytes()); err != nil {
		return err
	}
	values := p.appendValues(nil, p.costs)
	p.part.addCall(caller, callee, p.line(), values)
	p.b.RegionRow(callee.region).AddCalls(count, 0)
	row := p.b.RegionRow(caller.region)
	row.AddCalls(0, count)
	// With --separate-recs=1 a function calls itself under its own name.
	addValues(row, values, false, caller.outermost && callee != caller)
	row = p.b.EdgeRow(p.b.Edge(caller.region, callee.region))
	row.AddCalls(count, 0)
	addValues(row, values, false, callee.outermost && callee != caller)
	return nil
}

// line returns the id of the current position's line, or NoLine unless that is the user's.
func (p *parser) line() int32 {
	if !p.current.hasLines || p.lineAt < 0 || p.position[p.lineAt] >= 1e9 {
		return model.NoLine
	}
	return p.b.Line(known(p.source), int(p.position[p.lineAt]))
}

func (p *parser) readCostLine(line []byte) error {
	rest, ok := readPosition(line, p.position)
	if !ok {
		return p.in.Expected("a position")
	}
	return p.readCosts(rest)
}

// readCosts fills p.costs. Callgrind leaves out the zeros at the end.
func (p *parser) readCosts(text []byte) error {
	clear(p.costs)
	text = bytes.TrimSpace(text)
	for i := 0; len(text) > 0; i++ {
		cost, rest, ok := lines.Number(text)
		if !ok || cost < 0 || i == len(p.costs) {
			return p.in.Expected("at most one count for each event")
		}
		p.costs[i], text = cost, rest
	}
	return nil
}

// readPosition updates position from fields that are numbers, "*" for the same, or "+N" and "-N".
func readPosition(text []byte, position []uint64) (rest []byte, ok bool) {
	for i := range position {
		var field []byte
		field, text, _ = bytes.Cut(bytes.TrimLeft(text, " \t"), []byte(" "))
		if len(field) == 0 {
			return nil, false
		}
		if string(field) == "*" {
			continue
		}
		digits, base := bytes.TrimLeft(field, "+-"), 10
		if hex, isHex := bytes.CutPrefix(digits, []byte("0x")); isHex {
			digits, base = hex, 16
		}
		number, err := strconv.ParseUint(string(digits), base, 64)
		switch {
		case err != nil:
			return nil, false
		case field[0] == '+':
			position[i] += number
		case field[0] == '-':
			position[i] -= number
		default:
			position[i] = number
		}
	}
	return text, true
}
