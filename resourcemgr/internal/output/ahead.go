package output

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/records"
)

// Each read on another host costs a round trip, and several processes there. So a read covers more than its page.
const (
	// mostAhead is the largest read of one file. A read doubles while it is quick, and halves if it is slow, since
	// other requests wait behind it.
	mostAhead           = 4 << 20
	quickRead, slowRead = 500 * time.Millisecond, time.Second
	// tasksAhead is how many ended tasks of an array have their files read together.
	tasksAhead = 100
)

// source is the file of one stream of a job, or of one of its tasks.
type source struct {
	task   int
	stream records.Stream
	path   string
}

// part is some of a file, as one read has found it.
type part struct {
	offset int64
	data   []byte
	size   int64
	// over is whether the file was complete before the read.
	over bool
}

func (p part) end() int64 { return p.offset + int64(len(p.data)) }

// from returns up to limit bytes, as ReadAt would. It reports false if a new read would give more.
func (p part) from(offset int64, limit int) (part, bool) {
	if offset < 0 {
		offset = max(p.size+offset, 0)
	}
	isAll := p.over && p.end() >= p.size
	if offset < p.offset || (!isAll && p.end()-offset < utf8.UTFMax) {
		return part{}, false
	}
	rest := p.data[min(offset, p.end())-p.offset:]
	return part{offset, rest[:min(len(rest), limit)], p.size, p.over}, true
}

// readPart is ReadAt.
func readPart(ctx context.Context, disk host.Files, path string, offset int64, limit int, over bool) (part, error) {
	data, size, err := disk.ReadAt(ctx, path, offset, limit)
	if offset < 0 {
		offset = max(size+offset, 0)
	}
	return part{offset, data, size, over}, err
}

// ahead holds what has been read of one stream on another host, beyond the pages so far.
type ahead struct {
	parts map[source]part
	// length is that of the next read of one file.
	length int
	// last is the source of the last page, and ended those that were last tried together.
	last  source
	ended []source
}

func newAhead() *ahead { return &ahead{parts: map[source]part{}} }

// drop makes the next page come from a new read.
func (a *ahead) drop() { clear(a.parts) }

// read returns a page's part of a file.
func (a *ahead) read(
	ctx context.Context, h host.Host, r *records.Record, file source, wanted Extent, over bool,
) (part, error) {
	if a.last.path != "" && a.last.task < file.task && !slices.Contains(a.ended, file) {
		// The tasks are being read in turn.
		a.readEndedTasks(ctx, h, r, file)
	}
	a.last = file
	if page, ok := a.parts[file].from(wanted.Offset, wanted.Limit); ok {
		return page, nil
	}
	a.length = max(a.length, wanted.Limit)
	began := time.Now()
	found, err := readPart(ctx, h, file.path, wanted.Offset, a.length, over)
	switch took := time.Since(began); {
	case err != nil || took > slowRead:
		a.length /= 2
	case took < quickRead && len(found.data) == a.length:
		a.length = min(2*a.length, mostAhead)
	}
	if err != nil {
		return part{}, err
	}
	maps.DeleteFunc(a.parts, func(other source, _ part) bool { return other.task <= file.task })
	a.parts[file] = found
	for _, other := range a.ended {
		// They had ended before the read, so it has all that they have added to a file that they share.
		if other.path == file.path {
			a.parts[other] = found
		}
	}
	found.data = found.data[:min(len(found.data), wanted.Limit)]
	return found, nil
}

// readEndedTasks reads the small files of a task and of those after it, as far as they have ended.
func (a *ahead) readEndedTasks(ctx context.Context, h host.Host, r *records.Record, first source) {
	a.ended = nil
	paths := map[string]bool{}
	for task, unit := range r.Tasks.From(first.task) {
		path := pathOf(r, task, unit, first.stream)
		if !unit.State.Final() || path == "" || len(a.ended) == tasksAhead {
			break
		}
		a.ended, paths[path] = append(a.ended, source{task, first.stream, path}), true
	}
	if len(a.ended) < 2 {
		return
	}
	contents, err := host.ReadSmall(ctx, h, slices.Sorted(maps.Keys(paths)))
	if err != nil {
		// Each is then read by itself, which tells what is wrong with it.
		slog.Debug("the outputs of tasks cannot be read together", "job", r.ID, "error", err)
	}
	a.drop()
	for _, file := range a.ended {
		if data, isSmall := contents[file.path]; isSmall {
			a.parts[file] = part{data: data, size: int64(len(data)), over: true}
		}
	}
}
