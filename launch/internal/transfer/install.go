package transfer

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/activity"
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

// install sends a plan's files to the host, and has install.sh carry the plan out.
func install(ctx context.Context, run Shell, at hostPaths, p *plan, progress activity.Progress) (Summary, error) {
	u := &upload{
		plan:   p,
		meter:  &meter{cancelled: ctx.Err, progress: progress},
		buffer: make([]byte, bufferSize),
		stage:  at.stagePrefix + rand.Text(),
		sent:   map[string][]string{},
	}
	for _, e := range p.send {
		if e.kind == kindFile {
			u.meter.total += e.info.Size()
		}
	}
	history, records := "keep", ""
	if p.rewritesManifest() {
		history, records = "drop", p.currentRecords()
	}
	code := script("install.sh", at.to, at.manifest, u.stage, history)
	answer, err := run.withInput(ctx, code, func(input io.Writer) error {
		u.archive = tar.NewWriter(input)
		return u.write(records)
	})
	if err != nil {
		return Summary{}, err
	}
	outcome, name, _ := strings.Cut(answer, " ")
	switch outcome {
	case "installed":
		u.meter.finish("synced")
		return Summary{Files: u.files + p.modeChanges, Bytes: u.meter.done, Removed: len(p.remove)}, nil
	case "blocked":
		return Summary{}, fault.New(fault.Conflict, "%q became a link on the host during the sync; try again", name)
	case "occupied":
		return Summary{}, folderInTheWay(name)
	case "changed":
		return Summary{}, fault.New(fault.Conflict, "a file changed on the host during the sync; try again")
	}
	return Summary{}, errCutShort
}

// rewritesManifest reports whether the manifest is written anew, and not appended to.
// That keeps its length within five quarters of the number of paths.
func (p *plan) rewritesManifest() bool {
	length := p.host.manifest.length
	return p.hasObsoleteRecords || length == 0 || length+len(p.newRecords)+len(p.send) > len(p.source.entries)*5/4
}

// currentRecords returns the manifest without the records that have been superseded.
func (p *plan) currentRecords() string {
	var text strings.Builder
	for _, name := range p.keptRecords {
		r, _ := p.host.manifest.lookup(name, p.host.status(name))
		text.WriteString(r.line(name))
	}
	for name, records := range p.host.manifest.records {
		if p.source.omits(name) && !p.host.excludedHostOnly[name] {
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
		r := record{origin: uploaded, stamp: stamp{kind: e.kind}, version: e.version, sum: sum}
		u.newRecords = append(u.newRecords, r.line(e.name))
		u.sent[parent(e.name)] = append(u.sent[parent(e.name)], path.Base(e.name))
		u.files++
	}
	members := []struct{ name, text string }{
		{"records", records + strings.Join(u.newRecords, "")},
		{"checks", u.checks() + u.touchCommands()},
		{"plan", u.steps()},
		{"complete", ""},
	}
	for _, member := range members {
		if err := u.header(tar.Header{Name: member.name, Size: int64(len(member.text)), Mode: 0o600}); err != nil {
			return err
		}
		if _, err := io.WriteString(u.archive, member.text); err != nil {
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
	header := tar.Header{Typeflag: tar.TypeSymlink, Name: "tree/" + e.name, Linkname: target, Mode: 0o777}
	return linkSum(target), u.header(header)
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
