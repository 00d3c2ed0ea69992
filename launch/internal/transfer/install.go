package transfer

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"slipway/definitions/fault"
)

// upload writes a plan as the archive that install.sh reads.
type upload struct {
	*plan
	meter   *meter
	archive *tar.Writer
	buffer  []byte
	// stage is the name of the folder, in the destination, into which the archive is unpacked.
	stage string
	// sent has the names of the files in the archive, by folder.
	sent  map[string][]string
	files int
}

func install(ctx context.Context, run Shell, at place, p *plan, progress Progress) (Summary, error) {
	u := &upload{plan: p, meter: &meter{cancelled: ctx.Err, progress: progress}, sent: map[string][]string{}, buffer: make([]byte, bufferSize)}
	for _, e := range p.send {
		if e.kind == kindFile {
			u.meter.total += e.info.Size()
		}
	}
	history, records := "keep", ""
	if l := p.host.ledger; p.stale || l.length == 0 || l.length+len(p.news)+len(p.send) > len(p.source.entries)*5/4 {
		history, records = "drop", p.standingRecords()
	}
	u.stage = at.stages + rand.Text()
	answer, err := run.feed(ctx, script("install.sh", at.to, at.ledger, u.stage, history), func(input io.Writer) error {
		u.archive = tar.NewWriter(input)
		return u.write(records)
	})
	if err != nil {
		return Summary{}, err
	}
	switch outcome, name, _ := strings.Cut(answer, " "); outcome {
	case "installed":
		u.meter.finish("synced")
		return Summary{Files: u.files + p.remoded, Bytes: u.meter.done, Removed: len(p.remove)}, nil
	case "blocked":
		return Summary{}, fault.New(fault.Conflict, "%q became a link on the host during the sync; try again", name)
	case "occupied":
		return Summary{}, occupied(name)
	case "changed":
		return Summary{}, fault.New(fault.Conflict, "a file changed on the host during the sync; try again")
	}
	return Summary{}, errCutShort
}

// standingRecords is the ledger without what has been superseded.
func (p *plan) standingRecords() string {
	var text strings.Builder
	for _, name := range p.settled {
		r, _ := p.host.ledger.lookup(name, p.host.status(name))
		text.WriteString(r.line(name))
	}
	for name, records := range p.host.ledger.records {
		if p.source.omits(name) && !p.host.disowned[name] {
			text.WriteString(records[len(records)-1].line(name))
		}
	}
	return text.String()
}

func (u *upload) write(records string) error {
	for _, e := range u.send {
		add := u.addFile
		if e.kind == kindLink {
			add = u.addLink
		}
		sum, err := add(e)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		u.news = append(u.news, record{claim: put, stamp: stamp{kind: e.kind}, version: e.version, sum: sum}.line(e.name))
		u.sent[parent(e.name)] = append(u.sent[parent(e.name)], path.Base(e.name))
		u.files++
	}
	members := [][2]string{
		{"records", records + strings.Join(u.news, "")},
		{"checks", u.checks() + u.renewals()},
		{"plan", u.steps()},
		{"complete", ""},
	}
	for _, member := range members {
		if err := u.header(tar.Header{Name: member[0], Size: int64(len(member[1])), Mode: 0o600}); err != nil {
			return err
		}
		if _, err := io.WriteString(u.archive, member[1]); err != nil {
			return err
		}
	}
	return u.archive.Close()
}

// header uses GNU's format, which every tar reads, and which unlike PAX does not
// take names for UTF-8.
func (u *upload) header(header tar.Header) error {
	header.Format = tar.FormatGNU
	return u.archive.WriteHeader(&header)
}

func (u *upload) addLink(e entry) (sum string, err error) {
	target, err := u.source.target(e)
	if err != nil {
		return "", err
	}
	return linkSum(target), u.header(tar.Header{Typeflag: tar.TypeSymlink, Name: "tree/" + e.name, Linkname: target, Mode: 0o777})
}

func (u *upload) addFile(e entry) (sum string, err error) {
	file, err := os.Open(u.source.local(e.name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	mode := info.Mode().Perm()
	if !hasModes {
		mode = guessMode(file, u.host.status(e.name))
	}
	if err := u.header(tar.Header{Name: "tree/" + e.name, Size: info.Size(), Mode: int64(mode)}); err != nil {
		return "", err
	}
	u.meter.message = "sending " + e.name
	hash := sha256.New()
	copied, err := io.CopyBuffer(io.MultiWriter(u.archive, hash, u.meter), io.LimitReader(file, info.Size()), u.buffer)
	if err == nil && copied < info.Size() {
		err = fault.New(fault.Conflict, "%q shrank while it was being copied; try again, or exclude it", e.name)
	}
	return shorten(hash.Sum(nil)), err
}

// guessMode serves sources without modes. A file keeps the one that it has on
// the host, and a new one is executable if it starts like a program.
func guessMode(file io.ReaderAt, there status) fs.FileMode {
	if there.kind == kindFile {
		return there.mode
	}
	start := make([]byte, 4)
	_, _ = file.ReadAt(start, 0)
	if bytes.HasPrefix(start, []byte("#!")) || string(start) == "\x7fELF" {
		return 0o755
	}
	return 0o644
}

// checks returns the calls with which install.sh makes sure, after an upload that may
// have taken long, that the files to be replaced, removed or renewed are still as they were found.
func (u *upload) checks() string {
	names := slices.Concat(u.remove, u.renewedInPlace())
	for _, e := range u.send {
		// What lies beyond a link is not in the destination, and a folder's contents have checks of their own.
		above := parent(e.name)
		if (above == "." || u.host.status(above).kind == kindFolder) && u.host.status(e.name).kind != kindFolder {
			names = append(names, e.name)
		}
	}
	givenUp := map[string]bool{}
	for _, name := range u.disputed {
		givenUp[name] = true
	}
	names = slices.DeleteFunc(names, func(name string) bool { return givenUp[name] })
	var code strings.Builder
	for _, part := range batches(names) {
		var expected []string
		for _, name := range part {
			if there := u.host.status(name[len("./"):]); there.kind != 0 {
				expected = append(expected, there.line+"//")
			}
		}
		code.WriteString(command("expect", slices.Insert(part, 0, strings.Join(expected, "\n"))...))
	}
	return code.String()
}

// symbolic spells a mode so that chmod clears no setgid bit, which a folder may have from the one above it.
func symbolic(mode fs.FileMode) string {
	var clauses []string
	for i, permission := range strings.TrimPrefix(fs.ModePerm.String(), "-") {
		change := '-'
		if mode&(0o400>>i) != 0 {
			change = '+'
		}
		clauses = append(clauses, fmt.Sprintf("%c%c%c", "ugo"[i/3], change, permission))
	}
	if mode&fs.ModeSetgid != 0 {
		clauses = append(clauses, "g+s")
	}
	return strings.Join(clauses, ",")
}

// steps returns the calls that install.sh makes once all has arrived.
func (u *upload) steps() string {
	var code strings.Builder
	code.WriteString(commands("remove_files", u.remove))
	code.WriteString(commands("remove_empty_folders", u.prune))
	code.WriteString(commands("expect_gone", u.vacate))
	code.WriteString(commands("make_folders", u.makeFolders))
	for mode, names := range u.modes {
		code.WriteString(commands("set_mode", names, symbolic(mode)))
	}
	for _, folder := range slices.Sorted(maps.Keys(u.sent)) {
		code.WriteString(commands("put", u.sent[folder], "./"+folder))
	}
	return code.String()
}
