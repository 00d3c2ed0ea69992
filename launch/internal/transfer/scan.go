package transfer

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// destination is what is known of the folder on the host.
type destination struct {
	hostname string
	manifest manifest
	statuses map[string]status
	// sums has the checksums of the files that have no current record in the manifest.
	sums map[string]string
	// gone holds, in order, the manifest's paths that the source no longer has.
	gone []string
	// excludedHostOnly holds the manifest's paths that are excluded, and of which the host has the only copy.
	excludedHostOnly map[string]bool
	// others has records of other sources, for the files that changed on the host.
	others manifest
}

// scan walks the source while the host looks at the same paths.
func scan(ctx context.Context, run Shell, at hostPaths, source *tree, exclude []string) (*destination, error) {
	code := script("scan.sh", at.to, at.manifest, at.stagePrefix, at.seedManifest)
	answer, err := run.withInput(ctx, code, func(paths io.Writer) error {
		return source.walk(ctx, "", newRules(source.root, exclude), paths)
	})
	if err != nil {
		return nil, err
	}
	sections := strings.Split(answer, "\x00")
	if len(sections) != 4 {
		return nil, errCutShort
	}
	d := &destination{
		hostname:         strings.TrimSpace(sections[0]),
		manifest:         parseManifest(sections[1]),
		statuses:         make(map[string]status, len(source.entries)+1),
		excludedHostOnly: map[string]bool{},
	}
	parseStatuses(sections[2], d.statuses)
	return d, nil
}

// status returns what is at a path. What lies beyond a link is not in the destination.
func (d *destination) status(name string) status {
	for folder := parent(name); folder != "."; folder = parent(folder) {
		if d.statuses[folder].kind != kindFolder {
			return status{}
		}
	}
	return d.statuses[name]
}

// isEmpty reports whether the destination has none of the source's paths, as when it is new.
func (d *destination) isEmpty() bool { return len(d.statuses) <= 1 }

// syncedByOther reports whether the file on the host is one that another laptop, or another checkout, has put there.
func (d *destination) syncedByOther(name string) bool {
	r, current := d.others.lookup(name, d.status(name))
	return current && r.isUploaded()
}

// inspect asks about the paths that the source has lost, and for the content and the
// origin of files that may only have been touched, or that something else put there.
func (d *destination) inspect(ctx context.Context, run Shell, at hostPaths, source *tree) error {
	needSums := map[kind][]string{}
	changeTimes := map[string]bool{}
	present := make(map[string]bool, len(source.entries))
	for _, e := range source.entries {
		present[e.name] = true
		there := d.status(e.name)
		r, current := d.manifest.lookup(e.name, there)
		if current || there.kind == 0 || there.kind == kindFolder {
			continue
		}
		if there.kind == kindLink || there.size == e.info.Size() || there.size == r.size {
			needSums[there.kind] = append(needSums[there.kind], e.name)
		}
		if r.origin != "" {
			changeTimes[fmt.Sprint("/", time.Unix(0, there.modified).Unix())] = true
		}
	}
	d.findGone(source, present)
	if len(d.gone)+len(needSums)+len(changeTimes) == 0 {
		return nil
	}
	manifests := ""
	if len(changeTimes) > 0 {
		manifests = command("other_manifests", at.manifest, strings.Join(slices.Collect(maps.Keys(changeTimes)), "\n"))
	}
	sections, err := run.inspect(ctx, at.to, commands("describe", d.gone), sumCommands(needSums), manifests)
	if err != nil {
		return err
	}
	parseStatuses(sections[0], d.statuses)
	d.sums = parseSums(sections[1])
	d.others = parseManifest(sections[2])
	return nil
}

// findGone sorts out the manifest's paths that are not among the source's entries.
func (d *destination) findGone(source *tree, present map[string]bool) {
	for name, records := range d.manifest.records {
		if present[name] {
			continue
		}
		latest := records[len(records)-1]
		if !source.omits(name) && !source.wouldOmit(name, latest.kind == kindFolder) {
			d.gone = append(d.gone, name)
		} else if latest.isUploaded() && !source.has(name) {
			d.excludedHostOnly[name] = true
		}
	}
	slices.Sort(d.gone)
}
