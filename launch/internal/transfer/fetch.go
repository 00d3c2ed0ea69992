package transfer

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/activity"
)

// FetchOptions says what to copy from the host, and where to.
type FetchOptions struct {
	// Paths are files, folders and patterns on the host. Relative ones start at From.
	From  string
	Paths []string
	// To is an absolute local folder.
	To string
	// Manifests is as in Target. If it is empty, no manifest is kept.
	Manifests string
	// Overwrite gives up the local version of a file that has changed on both sides.
	Overwrite bool
	// Strict makes a conflict of every local file that differs from the host's, whichever side has changed.
	Strict bool
}

// Fetch copies files from the host, and returns the local paths of the files and links. What has changed only
// here since the last sync or fetch stays. If a path matches nothing, or there is a conflict, nothing is copied.
func Fetch(
	ctx context.Context, run Shell, f FetchOptions, progress activity.Progress,
) (files, warnings []string, err error) {
	var requests []request
	for _, asked := range f.Paths {
		if asked == "" || strings.Contains(asked, "\x00") {
			return nil, nil, fault.New(fault.Invalid, "%q is not a path", asked)
		}
		requests = append(requests, newRequest(path.Clean(f.From), asked))
	}
	d := newDownload(ctx, f.To, progress)
	err = d.attempt(ctx, run, &f, requests)
	if errors.Is(err, errNeedSums) {
		first := d
		d = newDownload(ctx, f.To, progress)
		d.sums, err = first.querySums(ctx, run)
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
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		return d.files, warnings, fmt.Errorf("cannot fetch to %s: %w", f.To, err)
	}
	d.meter.finish("fetched")
	return d.files, warnings, nil
}

// errNeedSums ends a first attempt, before anything is copied, that needs the sums of files on the host.
var errNeedSums = errors.New("the host's files must be compared by their content")

// attempt runs fetch.sh once. It unpacks the files only if the listing shows no conflict.
func (d *download) attempt(ctx context.Context, run Shell, f *FetchOptions, requests []request) error {
	var args []string
	for i, r := range requests {
		manifest := ""
		if !slices.ContainsFunc(requests[:i], func(earlier request) bool { return earlier.folder == r.folder }) {
			manifest = f.manifest(r.folder)
		}
		args = append(args, r.folder, r.pattern, manifest)
	}
	return run.withOutput(ctx, script("fetch.sh", args...), func(output io.Reader) error {
		input := bufio.NewReaderSize(output, bufferSize)
		if err := d.readListing(input, f.From, requests); err != nil {
			return err
		}
		if err := d.compare(ctx, f.Strict); err != nil {
			return err
		}
		if len(d.needSums) > 0 && d.sums == nil {
			return errNeedSums
		}
		if len(d.conflicts) > 0 && !f.Overwrite {
			clash := fault.Clash{Files: d.conflicts, Remedies: []fault.Remedy{{Name: fault.Overwrite}}}
			return fault.Clashing(clash, "this machine has its own version of %s, which would be lost", List(d.conflicts)).
				Advise(fault.FetchElsewhere, "fetch to another folder, or give overwrite")
		}
		return d.unpack(input)
	})
}

// download writes what fetch.sh sends. Every write goes through root, which no
// name and no link can leave.
type download struct {
	to, hostname string
	root         *os.Root
	meter        *meter
	listed       map[string]listed
	arrived      map[string]bool

	fetchPlan
	// manifests and newRecords are by folder on the host.
	manifests  map[string]manifest
	newRecords map[string]map[string]record
	// sums is nil until the host has been asked for checksums.
	sums map[string]stampedSum

	files   []string
	folders []*tar.Header
	// escapingLinks holds the links that point outside the folder, and unsupported what this machine cannot make.
	escapingLinks, unsupported []string
	// changed is set if a file changed while tar read it.
	changed bool
}

func newDownload(ctx context.Context, to string, progress activity.Progress) *download {
	return &download{
		to:         to,
		meter:      &meter{cancelled: ctx.Err, progress: progress},
		listed:     map[string]listed{},
		arrived:    map[string]bool{},
		manifests:  map[string]manifest{},
		newRecords: map[string]map[string]record{},
	}
}

func (d *download) warnings() []string {
	warnings := warn(nil, "links that may point outside the folder were left out; name one to fetch what it points to",
		d.escapingLinks)
	warnings = warn(warnings, "what cannot be made on this machine was left out", d.unsupported)
	warnings = warn(warnings, "fetch kept what changed only here; remove it to get the host's", d.newerHere)
	if d.changed {
		warnings = append(warnings,
			"some files changed while they were being fetched; fetch them again when the job has ended")
	}
	return warnings
}
