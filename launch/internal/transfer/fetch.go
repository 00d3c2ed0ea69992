package transfer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"slipway/definitions/fault"
)

// request is a path or pattern, and the folder on the host from which its
// matches take their local names.
type request struct{ asked, folder, pattern string }

// newRequest lets what is inside from keep its path. Anything else is named
// from its last part, or from the first that is a pattern.
func newRequest(from, asked string) request {
	name := path.Clean(asked)
	if name == from {
		name = "."
	}
	name = strings.TrimPrefix(name, strings.TrimSuffix(from, "/")+"/")
	if name == "." || isInside(name) {
		return request{asked, from, name}
	}
	if !path.IsAbs(name) {
		name = from + "/" + name
	}
	if strings.HasSuffix(name, "/..") || name == "/" {
		return request{asked, name, "."}
	}
	start := 0
	if !path.IsAbs(asked) {
		start = len(from)
	}
	fixed := len(name)
	if wild := strings.IndexAny(name[start:], "*?["); wild >= 0 {
		fixed = start + wild
	}
	cut := strings.LastIndexByte(name[:fixed], '/') + 1
	return request{asked, name[:cut], name[cut:]}
}

// Fetching says what to copy from the host, and where to.
type Fetching struct {
	// Paths are files, folders and patterns on the host. Relative ones start at From.
	From  string
	Paths []string
	// To is an absolute local folder.
	To string
	// Ledgers is as in Target. If it is empty, no account is kept.
	Ledgers string
	// Overwrite gives up the local version of a file that has changed on both sides.
	Overwrite bool
}

// Fetch copies files from the host, and returns the local paths of the files and links. What has changed only
// here since the last sync or fetch stays. If a path matches nothing, or there is a conflict, nothing is copied.
func Fetch(ctx context.Context, run Shell, f Fetching, progress Progress) (files, warnings []string, err error) {
	var requests []request
	for _, asked := range f.Paths {
		if asked == "" || strings.Contains(asked, "\x00") {
			return nil, nil, fault.New(fault.Invalid, "%q is not a path", asked)
		}
		requests = append(requests, newRequest(path.Clean(f.From), asked))
	}
	d := newDownload(ctx, f.To, progress)
	err = d.attempt(ctx, run, &f, requests)
	if errors.Is(err, errDoubt) {
		first := d
		d = newDownload(ctx, f.To, progress)
		d.sums, err = first.askSums(ctx, run)
		if err == nil {
			err = d.attempt(ctx, run, &f, requests)
		}
	}
	warnings = d.warnings()
	// What arrived before a failure counts too.
	if unsaved := d.saveRecords(ctx, run, &f); unsaved != nil {
		warnings = append(warnings, "the fetch could not be recorded on the host, "+
			"so a later sync or fetch of these files may be a conflict: "+unsaved.Error())
	}
	if err != nil {
		return d.files, warnings, fmt.Errorf("cannot fetch to %s: %w", f.To, cmp.Or(ctx.Err(), err))
	}
	d.meter.finish("fetched")
	return d.files, warnings, nil
}

// errDoubt ends a first attempt, before anything is copied, that needs the sums of files on the host.
var errDoubt = errors.New("the host's files must be compared by their content")

func (d *download) attempt(ctx context.Context, run Shell, f *Fetching, requests []request) error {
	var args []string
	for i, r := range requests {
		ledger := ""
		if !slices.ContainsFunc(requests[:i], func(earlier request) bool { return earlier.folder == r.folder }) {
			ledger = f.ledger(r.folder)
		}
		args = append(args, r.folder, r.pattern, ledger)
	}
	return run.drain(ctx, script("fetch.sh", args...), func(output io.Reader) error {
		input := bufio.NewReaderSize(output, bufferSize)
		if err := d.readListing(input, f.From, requests); err != nil {
			return err
		}
		if err := d.compare(ctx); err != nil {
			return err
		}
		if len(d.doubtful) > 0 && d.sums == nil {
			return errDoubt
		}
		if len(d.disputed) > 0 && !f.Overwrite {
			clash := fault.Clash{Files: d.disputed, Remedies: []fault.Remedy{{Name: fault.Overwrite}}}
			return fault.Clashing(clash, "this machine has its own version of %s, which would be lost", List(d.disputed)).
				Advise(fault.FetchElsewhere, "fetch to another folder, or give overwrite")
		}
		return d.unpack(input)
	})
}

// listed is a file that the host has announced.
type listed struct {
	status
	// folder is that of its request.
	folder, origin string
}

func (d *download) readListing(input *bufio.Reader, from string, requests []request) error {
	hostname, err := input.ReadString(0)
	if err != nil {
		return err
	}
	d.hostname = strings.TrimRight(hostname, "\n\x00")
	var missing []string
	for _, r := range requests {
		records, err := input.ReadString(0)
		if err != nil {
			return err
		}
		if _, known := d.ledgers[r.folder]; !known {
			d.ledgers[r.folder] = parseLedger(strings.TrimSuffix(records, "\x00"))
		}
		section, err := input.ReadString(0)
		if err != nil {
			return err
		}
		statuses := map[string]status{}
		if parseStatuses(section, statuses); len(statuses) == 0 {
			missing = append(missing, r.asked)
		}
		for name, s := range statuses {
			name = path.Clean(name)
			origin := path.Join(r.folder, name)
			earlier, again := d.listed[name]
			if again && earlier.origin != origin && (s.kind != kindFolder || earlier.kind != kindFolder) {
				return fault.New(fault.Conflict, "both %q and %q would become %q; fetch them to different folders", earlier.origin, origin, name)
			}
			if !again && s.kind == kindFile {
				d.meter.total += s.size
			}
			d.listed[name] = listed{s, r.folder, origin}
		}
	}
	if len(missing) > 0 {
		return fault.New(fault.NotFound, "nothing on the host matches %s (relative paths start at %s)", List(missing), from)
	}
	return nil
}
