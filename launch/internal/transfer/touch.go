package transfer

import (
	"context"
	"io"
	"os"
	"path"
	"slices"
	"strings"
)

// touchedFile is a file that gets a new time on the host, so that it is later than a compiled file that is sent.
type touchedFile struct {
	entry
	sent bool
}

// inPlace is a file that the host already has as it is here, with its record.
type inPlace struct {
	entry
	record record
}

// planTouches keeps a compiled file that is out of date here from looking up to date on the host. By its arrival
// alone it would be later than the sources that stay, and as late as those that arrive in the same tick of the clock.
// It needs p.send in the order of time.
func (p *plan) planTouches(ctx context.Context) {
	first := slices.IndexFunc(p.send, func(e entry) bool { return ctx.Err() == nil && p.source.isCompiled(e) })
	if first < 0 {
		return
	}
	oldest := p.send[first].info.ModTime()
	mayBeSource := func(e entry) bool {
		return e.kind == kindFile && e.info.ModTime().After(oldest) && !p.source.isCompiled(e)
	}
	for _, e := range p.send[first:] {
		if mayBeSource(e) {
			p.touch = append(p.touch, touchedFile{entry: e, sent: true})
		}
	}
	for _, file := range p.same {
		// A job's results keep their times.
		if file.record.origin != fetched && mayBeSource(file.entry) {
			p.touch = append(p.touch, touchedFile{entry: file.entry})
			// install.sh gives the new stamp to the path's last record.
			p.newRecords = append(p.newRecords, file.record.line(file.name))
		}
	}
	slices.SortStableFunc(p.touch, func(a, b touchedFile) int { return a.info.ModTime().Compare(b.info.ModTime()) })
}

// compiledStarts holds how a program begins: in ELF, in Mach-O, and in a Mach-O for several processors.
var compiledStarts = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}

// isCompiled reports whether a file is an object, a library or a program.
func (t *tree) isCompiled(e entry) bool {
	if e.kind != kindFile {
		return false
	}
	if slices.Contains([]string{".o", ".a", ".so", ".class"}, strings.ToLower(path.Ext(e.name))) {
		return true
	}
	if hasModes && e.info.Mode()&0o100 == 0 {
		return false
	}
	file, err := os.Open(t.local(e.name))
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 4)
	_, err = io.ReadFull(file, start)
	return err == nil && slices.Contains(compiledStarts, string(start))
}

// touchedInPlace returns the files to be touched that are not sent.
func (p *plan) touchedInPlace() (names []string) {
	for _, r := range p.touch {
		if !r.sent {
			names = append(names, r.name)
		}
	}
	return names
}

// touchCommands returns the calls with which install.sh gives the files their new times.
func (u *upload) touchCommands() string {
	if len(u.touch) == 0 {
		return ""
	}
	var names []string
	for _, r := range u.touch {
		if r.sent {
			names = append(names, path.Join(u.stage, "tree", r.name))
		} else {
			names = append(names, r.name)
		}
	}
	return command("await_tick") + commands("touch_files", names) + commands("record_stamps", u.touchedInPlace())
}
