package transfer

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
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

// Fetch copies files, folders and the matches of patterns from the host into the
// local folder to, and returns the local paths of the files and links. Relative
// paths start at from. If one matches nothing, nothing is copied.
func Fetch(ctx context.Context, run Shell, from string, paths []string, to string, progress Progress) (files, warnings []string, err error) {
	var requests []request
	var args []string
	for _, asked := range paths {
		if asked == "" || strings.Contains(asked, "\x00") {
			return nil, nil, fault.New(fault.Invalid, "%q is not a path", asked)
		}
		r := newRequest(path.Clean(from), asked)
		requests, args = append(requests, r), append(args, r.folder, r.pattern)
	}

	d := &download{to: to, meter: &meter{cancelled: ctx.Err, progress: progress}, listed: map[string]listed{}, arrived: map[string]bool{}}
	err = run.drain(ctx, script("fetch.sh", args...), func(output io.Reader) error {
		input := bufio.NewReaderSize(output, bufferSize)
		if err := d.readListing(input, from, requests); err != nil {
			return err
		}
		return d.unpack(input)
	})
	if err == nil {
		d.meter.finish("fetched")
		return d.files, d.warnings(), nil
	}
	return d.files, d.warnings(), fmt.Errorf("cannot fetch to %s: %w", to, cmp.Or(ctx.Err(), err))
}

// listed is a file that the host has announced.
type listed struct {
	status
	origin string
}

func (d *download) readListing(input *bufio.Reader, from string, requests []request) error {
	hostname, err := input.ReadString(0)
	if err != nil {
		return err
	}
	d.hostname = strings.TrimRight(hostname, "\n\x00")
	var missing []string
	for _, r := range requests {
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
			d.listed[name] = listed{s, origin}
		}
	}
	if len(missing) > 0 {
		return fault.New(fault.NotFound, "nothing on the host matches %s (relative paths start at %s)", list(missing), from)
	}
	return nil
}
