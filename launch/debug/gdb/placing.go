package gdb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// breakpoint is one of the user's. It has a site for each name that its file may have, until one is found.
type breakpoint struct {
	Breakpoint
	sites []*site
	// refusal is gdb's reason for making no site, and noLine is whether it knows the file but not the line.
	refusal string
	noLine  bool
	// postponed is whether its condition has to wait for the library that has its function.
	postponed bool
	// guessedAt is the generation of symbols among which its file or function was last looked for.
	guessedAt int
	reported  Placed
	// watchpoint watches its Data. Until there is one, awaited names the place of its site.
	watchpoint *watchpoint
	awaited    string
}

// site is one of gdb's breakpoints.
type site struct {
	number, times int
	// guess is whether its file only ends as the user's does.
	guess bool
	// found is whether it has an address. A stub is one in the table that leads to a library.
	found, stub, badCondition bool
	file                      string
	line                      int
	// addresses are those of all its locations.
	addresses []uint64
}

// read takes in a record that has a breakpoint. Several locations are within it, or in MI 2 follow it.
func (s *site) read(r mi.Value) {
	*s = site{number: r.Get("bkpt").Int("number"), times: r.Get("bkpt").Int("times"), guess: s.guess}
	for _, location := range slices.Concat(r.Parts, r.Get("bkpt").Get("locations").Parts) {
		if location.Address("addr") == 0 {
			continue
		}
		s.addresses = append(s.addresses, location.Address("addr"))
		switch {
		case strings.HasPrefix(location.Str("enabled"), "N"):
			s.badCondition = true
		case !s.found || s.stub:
			s.found, s.stub = true, strings.Contains(location.Str("at")+location.Str("func"), "@plt")
			s.file, s.line = cmp.Or(location.Str("fullname"), location.Str("file")), location.Int("line")
		}
	}
}

func (b *breakpoint) has(match func(*site) bool) bool { return slices.ContainsFunc(b.sites, match) }

func (b *breakpoint) lacksFunction() bool {
	isLacking := func(s *site) bool { return s.stub || (!s.found && !s.badCondition) }
	return b.postponed || (b.Function != "" && b.has(isLacking))
}

func (b *breakpoint) lacksFile() bool {
	located := b.has(func(s *site) bool { return s.found || s.badCondition })
	return b.Line > 0 && len(b.sites) > 0 && !b.noLine && !located
}

func (b *breakpoint) lacksAddress() bool {
	return b.Address != 0 && len(b.sites) == 0 && b.refusal == ""
}

func (b *breakpoint) placed() Placed {
	if b.isData() {
		return b.placedData()
	}
	for _, s := range b.sites {
		if s.found {
			return Placed{ID: b.ID, Verified: true, File: s.file, Line: s.line}
		}
	}
	p := Placed{ID: b.ID}
	switch {
	case b.refusal != "":
		p.Message, p.Failed = b.refusal, true
	case b.has(func(s *site) bool { return s.badCondition }):
		p.Message, p.Failed = "the condition is not valid there", true
	case b.noLine:
		p.Message, p.Failed = fmt.Sprintf("the file has no code at line %d or after", b.Line), true
	case b.Function != "":
		p.Message = "no code that is loaded so far has this function"
	case b.Address != 0:
		p.Message = "no code is loaded at this address so far"
	default:
		p.Message = "no code that is loaded so far was built from this file with -g"
	}
	return p
}

func (d *Debugger) place(b *breakpoint) {
	switch {
	case b.isData():
		d.placeData(b, 0)
	case b.Function != "":
		d.insert(b, "-f --function "+mi.Quote(b.Function), false)
		// gdb may have tried the condition on a stub, which has no variables.
		if b.refusal != "" && b.Condition != "" && d.load(anyLibrary) {
			b.refusal = ""
			d.place(b)
		} else if b.refusal != "" && b.Condition != "" && d.isOnlyStub(b.Function) {
			b.refusal, b.postponed, b.guessedAt = "", true, d.libraries.generation
		}
	case b.Address != 0:
	case b.Line > 0 && len(b.Files) > 0:
		for _, file := range b.Files {
			d.insert(b, "-f "+sourceLine(file, b.Line), false)
			if b.refusal != "" || b.placed().Verified {
				break
			}
		}
	default:
		b.refusal = "it needs a file and a line, a function or an address"
	}
}

// isOnlyStub reports whether gdb knows a function only by its stub, as before the program has started.
func (d *Debugger) isOnlyStub(function string) bool {
	probe := &breakpoint{}
	d.insert(probe, "-f --function "+mi.Quote(function), false)
	defer d.removeSites(probe, func(*site) bool { return true })
	return probe.has(func(s *site) bool { return s.stub })
}

func sourceLine(file string, line int) string {
	return fmt.Sprintf("--source %s --line %d", mi.Quote(file), line)
}

func (d *Debugger) insert(b *breakpoint, location string, guess bool) {
	options := ""
	if condition := strings.TrimSpace(oneLine(b.Condition)); condition != "" && !b.isData() {
		options += "-c " + mi.Quote(d.qualifyCondition(location, condition)) + " "
	}
	if b.Skip > 0 && !b.isData() {
		options += fmt.Sprintf("-i %d ", b.Skip)
	}
	r, err := d.send("-break-insert %s%s", options, location)
	// The words are those of gdb before and since version 16.
	said := r.log + r.Str("msg")
	if strings.Contains(said, "No line ") || strings.Contains(said, "No compiled code for line") {
		b.noLine = true
	} else if err != nil {
		b.refusal = err.Error()
	}
	if err == nil {
		s := &site{guess: guess}
		s.read(r.Value)
		b.sites = append(b.sites, s)
	}
}

func (d *Debugger) removeSites(b *breakpoint, match func(*site) bool) {
	b.sites = slices.DeleteFunc(b.sites, func(s *site) bool {
		if !match(s) {
			return false
		}
		d.try("-break-delete %d", s.number)
		return true
	})
}

// placeWaiting does for breakpoints what gdb does not do by itself when there is new code.
func (d *Debugger) placeWaiting() {
	var sources []string
	for _, b := range d.breakpoints.all {
		exact := slices.IndexFunc(b.sites, func(s *site) bool { return s.found && !s.guess })
		switch {
		case exact >= 0:
			keep := b.sites[exact]
			d.removeSites(b, func(s *site) bool { return s != keep })
		case b.postponed && b.guessedAt != d.libraries.generation:
			b.postponed = false
			d.place(b)
		case b.lacksAddress() && d.alive:
			// One that cannot be inserted would keep the process from going on at all.
			if _, err := d.send("-data-read-memory-bytes %#x 1", b.Address); err == nil {
				d.insert(b, fmt.Sprintf("*%#x", b.Address), false)
			}
		case b.lacksFile() && b.guessedAt != d.libraries.generation && !b.has(func(s *site) bool { return s.guess }):
			b.guessedAt = d.libraries.generation
			if sources == nil {
				sources = d.sources()
			}
			if file := closest(b.Files, sources); file != "" {
				d.insert(b, sourceLine(file, b.Line), true)
			}
		}
	}
}

func (d *Debugger) sources() []string {
	r, _ := d.send("-file-list-exec-source-files")
	sources := []string{}
	for _, file := range r.Get("files").Parts {
		sources = append(sources, cmp.Or(file.Str("fullname"), file.Str("file")))
	}
	return sources
}

// closest returns the source that shares the most of its end with one of the names, if only one does.
func closest(names, sources []string) string {
	best, most := "", 0
	for _, source := range sources {
		shared := 0
		for _, name := range names {
			shared = max(shared, sharedEnd(name, source))
		}
		if shared > most {
			best, most = source, shared
		} else if shared == most && source != best {
			best = ""
		}
	}
	return best
}

func sharedEnd(a, b string) int {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	n := 0
	for n < min(len(as), len(bs)) && as[len(as)-1-n] == bs[len(bs)-1-n] {
		n++
	}
	return n
}
