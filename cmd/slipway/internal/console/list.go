package console

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"slipway/launch/rankset"
)

const listSize = 10

// listing is the file that list and a bare line number are about.
type listing struct {
	source *dap.Source
	// first and last are the lines that were listed last. After a stop they are about to be.
	first, last int
	listed      bool
	// known holds the sources that stacks and breakpoints have named, by path, and fetched the cluster's own.
	known   map[string]dap.Source
	fetched map[int]string
}

func (l *listing) showAround(source *dap.Source, line int) {
	if source == nil {
		return
	}
	l.source, l.listed = source, false
	l.first = max(line-listSize/2, 1)
	l.last = l.first + listSize - 1
	if l.known == nil {
		l.known = map[string]dap.Source{}
	}
	l.known[source.Path] = *source
}

// find returns the source that a name stands for: a file here, one that has been seen, or one beside the current.
// Any other name is left for the debugger to look up.
func (l *listing) find(name string) (source dap.Source, found bool) {
	if path, err := filepath.Abs(name); err == nil && isFile(path) {
		return dap.Source{Path: path}, true
	}
	var matches []dap.Source
	for path, known := range l.known {
		if strings.HasSuffix("/"+filepath.ToSlash(path), "/"+strings.TrimPrefix(name, "/")) {
			matches = append(matches, known)
		}
	}
	if len(matches) == 1 {
		return matches[0], true
	}
	if l.source != nil && l.source.SourceReference == 0 {
		if path := filepath.Join(filepath.Dir(l.source.Path), name); isFile(path) {
			return dap.Source{Path: path}, true
		}
	}
	return dap.Source{Path: name}, false
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// shortPath names a source from the current folder if it is within that, and otherwise by its last part.
func shortPath(source dap.Source) string {
	here, _ := os.Getwd()
	if path, err := filepath.Rel(here, source.Path); err == nil && filepath.IsLocal(path) {
		return path
	}
	return filepath.Base(source.Path)
}

// linesOf reads a local file anew each time, since it may have been edited for a restart.
func (c *Console) linesOf(source *dap.Source) ([]string, error) {
	text, fetched := c.listing.fetched[source.SourceReference]
	switch {
	case source.SourceReference == 0:
		local, err := os.ReadFile(source.Path)
		if err != nil {
			return nil, err
		}
		text = string(local)
	case !fetched:
		body, err := call[struct{ Content string }](c, "source", object{"sourceReference": source.SourceReference})
		if err != nil {
			return nil, err
		}
		if c.listing.fetched == nil {
			c.listing.fetched = map[int]string{}
		}
		text = body.Content
		c.listing.fetched[source.SourceReference] = text
	}
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n"), nil
}

// printLineOf prints a frame's line of source, if that can be had.
func (c *Console) printLineOf(f frame) {
	if f.Source == nil {
		return
	}
	if lines, err := c.linesOf(f.Source); err == nil && f.Line >= 1 && f.Line <= len(lines) {
		c.screen.print("%d\t%s", f.Line, lines[f.Line-1])
	}
}

// lineRange is such as "12", "pi.c:12" or "pi.c:12,30".
var lineRange = regexp.MustCompile(`^(?:(.+):)?(\d{1,9})(?:\s*(,)\s*(\d{1,9})?)?$`)

func (c *Console) list(in invocation) error {
	// An empty line goes on in the same direction.
	c.repeat = "list"
	if in.text == "-" {
		c.repeat = "list -"
	}
	l, parts := &c.listing, lineRange.FindStringSubmatch(in.text)
	switch {
	case in.text == "" || in.text == "+":
		if l.listed {
			l.first, l.last = l.last+1, l.last+listSize
		}
	case in.text == "-":
		if l.first == 1 && l.listed {
			return errors.New("this is the start of the file")
		}
		l.first, l.last = max(l.first-listSize, 1), max(l.first-1, min(l.last, 1))
	case in.text == ".":
		s, err := c.selectionIn(in.ranks)
		if err != nil {
			return err
		}
		l.showAround(s.frame.Source, s.frame.Line)
	case parts == nil:
		if err := c.turnTo(&breakpoint{function: in.text}, in.ranks); err != nil {
			return err
		}
	default:
		if err := c.turnToLines(parts, in.ranks); err != nil {
			return err
		}
	}
	return c.printListing()
}

func (c *Console) turnToLines(parts []string, set rankset.Set) error {
	l, file, comma := &c.listing, parts[1], parts[3]
	line, _ := strconv.Atoi(parts[2])
	if file != "" {
		source, found := l.find(file)
		if found {
			l.source = &source
		} else if err := c.turnTo(&breakpoint{source: &source, line: 1}, set); err != nil {
			return err
		}
	}
	l.showAround(l.source, line)
	if comma != "" {
		l.first, l.last = max(line, 1), line+listSize-1
	}
	if last, err := strconv.Atoi(parts[4]); err == nil {
		l.last = last
	}
	return nil
}

// turnTo has the listing show a place that only the debugger can find. The protocol tells a place only for a
// breakpoint, so one is set for a moment, in a rank that is stopped.
func (c *Console) turnTo(probe *breakpoint, set rankset.Set) error {
	if err := c.checkStopped(set); err != nil {
		return err
	}
	probe.ranks = rankset.Of(c.stopped(set)[0])
	if err := c.addBreakpoint(probe); err != nil {
		return err
	}
	placed := probe.placed
	if err := c.removeBreakpoints(probe); err != nil {
		return err
	}
	switch {
	case !placed.Verified:
		return errors.New(placed.Message)
	case placed.Source == nil:
		return fmt.Errorf("%s was built without -g", probe.place())
	}
	c.listing.showAround(placed.Source, placed.Line)
	return nil
}

func (c *Console) printListing() error {
	l := &c.listing
	if l.source == nil {
		return errors.New("no source has been seen yet; give FUNCTION or FILE:LINE, and build with -g")
	}
	lines, err := c.linesOf(l.source)
	if err != nil {
		return err
	}
	if l.first > len(lines) {
		l.last = len(lines)
		return fmt.Errorf("%s has only %d lines", shortPath(*l.source), len(lines))
	}
	l.last, l.listed = min(l.last, len(lines)), true
	at := c.selected.frame
	for number := l.first; number <= l.last; number++ {
		mark := ""
		if c.hasSelection(nil) && at.Source != nil && at.Source.Path == l.source.Path && at.Line == number {
			mark = " >"
		}
		c.screen.print("%d%s\t%s", number, mark, lines[number-1])
	}
	return nil
}
