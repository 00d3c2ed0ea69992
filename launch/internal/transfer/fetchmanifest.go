package transfer

import (
	"context"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// pairKey identifies the local folder of a fetch together with a folder on the host, as a sync between them does.
func (f *FetchOptions) pairKey(folder string) string {
	return pairKey(realPath(f.To), path.Clean(folder))
}

// manifest returns the path of the manifest for a folder on the host, or "" if none is kept.
func (f *FetchOptions) manifest(folder string) string {
	if f.Manifests == "" {
		return ""
	}
	return path.Join(f.Manifests, f.pairKey(folder))
}

// recordArrival records that a local file now has the content of the host's.
func (d *download) recordArrival(name, sum string) {
	there := d.listed[name]
	info, err := d.root.Lstat(name)
	if err != nil {
		return
	}
	old, _ := d.manifests[there.folder].lookup(name, there.status)
	next := record{origin: fetched, stamp: there.stamp, version: arrivedVersion(info), sum: sum}
	if there.kind == kindFile {
		// A log may have grown since it was announced.
		next.size = info.Size()
	}
	if old.sum == sum && old.origin != removing {
		next.origin = old.origin
	}
	if d.newRecords[there.folder] == nil {
		d.newRecords[there.folder] = map[string]record{}
	}
	d.newRecords[there.folder][name] = next
}

// arrivedVersion is version for a file that was just dated back, so that even an edit within the same tick shows.
func arrivedVersion(info fs.FileInfo) string {
	if time.Since(info.ModTime()) > coarsestTick {
		return version(info, time.Time{})
	}
	return version(info, time.Now())
}

// saveRecords adds what has arrived to the manifests on the host.
func (d *download) saveRecords(ctx context.Context, run Shell, f *FetchOptions) error {
	if f.Manifests == "" {
		return nil
	}
	for folder := range d.newRecords {
		if err := d.addRecords(ctx, run, f, folder); err != nil {
			return err
		}
	}
	return nil
}

// addRecords appends to a manifest, or writes it anew once most of its records have been superseded.
func (d *download) addRecords(ctx context.Context, run Shell, f *FetchOptions, folder string) error {
	key, file := f.pairKey(folder), f.manifest(folder)
	known, newRecords := d.manifests[folder], d.newRecords[folder]
	unlock, err := lock(ctx, key, "a fetch", d.meter.progress)
	if err != nil {
		return err
	}
	defer unlock()
	var text strings.Builder
	history := "keep"
	if known.length > 2*len(known.records)+100 {
		// A sync may have written to it during the fetch.
		var latest strings.Builder
		if err := run(ctx, command("cat", file), nil, &latest); err != nil {
			return err
		}
		history = "drop"
		for name, records := range parseManifest(latest.String()).records {
			if _, superseded := newRecords[name]; superseded {
				continue
			}
			// After a sync that was cut off, it is the one before the last that holds.
			for _, r := range records[max(0, len(records)-2):] {
				text.WriteString(r.line(name))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(newRecords)) {
		text.WriteString(newRecords[name].line(name))
	}
	_, err = run.withInput(ctx, script("record.sh", file, history), func(input io.Writer) error {
		_, err := io.WriteString(input, text.String()+terminator)
		return err
	})
	return err
}
