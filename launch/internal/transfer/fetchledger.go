package transfer

import (
	"context"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// pairing names the local folder of a fetch together with a folder on the host, as a sync between them does.
func (f *Fetching) pairing(folder string) string {
	return pairing(realPath(f.To), path.Clean(folder))
}

// ledger returns the path of the ledger for a folder on the host, or "" if none is kept.
func (f *Fetching) ledger(folder string) string {
	if f.Ledgers == "" {
		return ""
	}
	return path.Join(f.Ledgers, f.pairing(folder))
}

// realPath resolves the links in a local path whose end may not exist yet.
func realPath(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err == nil {
		return resolved
	}
	if above := filepath.Dir(name); above != name {
		return filepath.Join(realPath(above), filepath.Base(name))
	}
	return name
}

// noteArrival records that a local file now has the content of the host's.
func (d *download) noteArrival(name, sum string) {
	there := d.listed[name]
	info, err := d.root.Lstat(name)
	if err != nil {
		return
	}
	old, _ := d.ledgers[there.folder].lookup(name, there.status)
	next := record{claim: fetched, stamp: there.stamp, version: arrivedVersion(info), sum: sum}
	if there.kind == kindFile {
		// A log may have grown since it was announced.
		next.size = info.Size()
	}
	if old.sum == sum && old.claim != leaving {
		next.claim = old.claim
	}
	if d.news[there.folder] == nil {
		d.news[there.folder] = map[string]record{}
	}
	d.news[there.folder][name] = next
}

// arrivedVersion is version for a file that was just dated back, so that even an edit within the same tick shows.
func arrivedVersion(info fs.FileInfo) string {
	if time.Since(info.ModTime()) > coarsestTick {
		return version(info, time.Time{})
	}
	return version(info, time.Now())
}

// saveRecords adds what has arrived to the ledgers on the host.
func (d *download) saveRecords(ctx context.Context, run Shell, f *Fetching) error {
	if f.Ledgers == "" {
		return nil
	}
	for folder, news := range d.news {
		if err := addRecords(ctx, run, f.pairing(folder), f.ledger(folder), d.ledgers[folder], news); err != nil {
			return err
		}
	}
	return nil
}

// addRecords appends to a ledger, or writes it anew once most of its records have been superseded.
func addRecords(ctx context.Context, run Shell, key, file string, known ledger, news map[string]record) error {
	unlock, err := lock(ctx, key)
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
		for name, records := range parseLedger(latest.String()).records {
			if _, superseded := news[name]; superseded {
				continue
			}
			// After a sync that was cut off, it is the one before the last that holds.
			for _, r := range records[max(0, len(records)-2):] {
				text.WriteString(r.line(name))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(news)) {
		text.WriteString(news[name].line(name))
	}
	_, err = run.feed(ctx, script("record.sh", file, history), func(input io.Writer) error {
		_, err := io.WriteString(input, text.String()+terminator)
		return err
	})
	return err
}
