// Package output reads and follows what jobs write, in pages that end on whole characters.
package output

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// The size of a page of output, by default and at most.
const (
	defaultPage = 64 << 10
	maxPage     = 1 << 20
)

// Extent says which part of an output to read.
type Extent struct {
	Stream records.Stream `json:"stream,omitempty" jsonschema:"stdout by default."`
	Offset int64          `json:"offset,omitempty" jsonschema:"In bytes. A negative one counts from the end."`
	Limit  int            `json:"limit,omitempty" jsonschema:"The most bytes in a page: 64 KiB by default, and 1 MiB at most."`
	Raw    bool           `json:"raw,omitempty" jsonschema:"Add data, the bytes as they are."`
}

// Output is one page of output.
type Output struct {
	Offset int64  `json:"offset"`
	Text   string `json:"text" jsonschema:"Whole characters only. Each byte that is not UTF-8 becomes U+FFFD."`
	Data   []byte `json:"data,omitempty" jsonschema:"With raw, the same bytes in base64."`
	Next   int64  `json:"next" jsonschema:"The offset to read on from."`
	Size   int64  `json:"size" jsonschema:"The bytes written so far."`
	Path   string `json:"path,omitempty" jsonschema:"The file on the host, which tasks of an array may share."`
	Done   bool   `json:"done" jsonschema:"The job is final, or for build the build is over, and this is the end of its output."`
}

// Records is what a Reader needs of the job records.
type Records interface {
	Follow()
	Peek(id string) (*records.Record, error)
	Watch(id string) (changed <-chan struct{}, stop func())
}

// Queries brings a job up to date.
type Queries interface {
	Current(ctx context.Context, id string) (*records.Record, error)
}

// Monitors connects to a job's host.
type Monitors interface {
	ConnectFor(ctx context.Context, r *records.Record, why managers.Occasion) (*monitor.Monitor, error)
	Paused(manager string) bool
}

// Terminals may still be copying the output of an interactive job that has ended.
type Terminals interface {
	IsOpen(r *records.Record) bool
	AwaitEnd(ctx context.Context, r *records.Record)
}

// Reader reads jobs' outputs.
type Reader struct {
	records   Records
	queries   Queries
	monitors  Monitors
	terminals Terminals
	// remoteFollowers counts the outputs that are followed on other hosts.
	remoteFollowers atomic.Int64
}

// NewReader returns a Reader.
func NewReader(stored Records, queries Queries, monitors Monitors, terminals Terminals) *Reader {
	return &Reader{records: stored, queries: queries, monitors: monitors, terminals: terminals}
}

// Read reads one page of what a job, or one task of it, has written.
func (o *Reader) Read(ctx context.Context, id string, task int, extent Extent) (Output, error) {
	if extent.Limit < 0 {
		return Output{}, fault.At("limit", "cannot be negative")
	}
	r, err := o.queries.Current(ctx, id)
	if err != nil {
		return Output{}, err
	}
	return o.readWithin(ctx, r, task, extent, monitor.BriefWait)
}

// readWithin is readPage, and gives a link that is down some time to come back.
func (o *Reader) readWithin(
	ctx context.Context, r *records.Record, task int, extent Extent, wait time.Duration,
) (Output, error) {
	deadline := time.Now().Add(wait)
	for {
		page, err := o.readPage(ctx, r, task, extent)
		if r.Host == "" || !fault.Is(err, fault.Unreachable) || time.Now().After(deadline) {
			return page, err
		}
		select {
		case <-ctx.Done():
			return page, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (o *Reader) readPage(ctx context.Context, r *records.Record, task int, extent Extent) (Output, error) {
	unit, err := r.UnitOf(task)
	if err != nil {
		return Output{}, err
	}
	stream := cmp.Or(extent.Stream, records.Stdout)
	// The job may write more and end after the read, so this is decided before it.
	over := unit.State.Final() && !o.terminals.IsOpen(r)
	switch {
	case stream == records.BuildOutput:
		// There is one build for all tasks.
		task = records.NoTask
		over = r.Prepared || r.State != lifecycle.Submitting
	case task == records.NoTask && r.IsArray():
		return Output{}, fault.At("task",
			"job %s is an array, and each task has its own output; name one, such as %d", r.ID, r.Indices()[0])
	case r.Adopted() && !unit.Redirected:
		return Output{}, fault.New(fault.Unsupported,
			"job %s was submitted elsewhere, and its scheduler does not say where its output goes", r.ID)
	}

	file := r.OutputPath(task, unit, stream)
	// Streams that share a file are read once, as standard output.
	merged := stream == records.Stderr && unit.Redirected && unit.Stderr == unit.Stdout
	if file == "" || merged {
		return newPage(file, nil, 0, extent, over), nil
	}
	disk, err := o.filesOf(ctx, r)
	if err != nil {
		return Output{}, err
	}
	limit := defaultPage
	if extent.Limit > 0 {
		limit = min(max(extent.Limit, utf8.UTFMax), maxPage)
	}
	data, size, err := disk.ReadAt(ctx, file, extent.Offset, limit)
	if err != nil {
		return Output{}, err
	}
	return newPage(file, data, size, extent, over), nil
}

// filesOf returns the file system that holds a job's folder. This machine's needs no manager.
func (o *Reader) filesOf(ctx context.Context, r *records.Record) (host.Files, error) {
	if r.Host == "" {
		return host.Disk{}, nil
	}
	m, err := o.monitors.ConnectFor(ctx, r, managers.InPassing)
	if err != nil {
		return nil, err
	}
	return m.Host, nil
}

// newPage makes a page of the data that was read for an extent. over is whether the file, of that size, is complete.
func newPage(file string, data []byte, size int64, extent Extent, over bool) Output {
	page := Output{Path: file, Offset: extent.Offset, Size: size}
	if extent.Offset < 0 {
		page.Offset = max(size+extent.Offset, 0)
		// An offset from the end may fall within a character.
		for range utf8.UTFMax - 1 {
			if page.Offset > 0 && len(data) > 0 && !utf8.RuneStart(data[0]) {
				data = data[1:]
				page.Offset++
			}
		}
	}
	page.Done = over && page.Offset+int64(len(data)) >= size
	if !page.Done {
		data = wholeCharacters(data)
	}
	// Going through runes replaces each invalid byte.
	page.Text = string([]rune(string(data)))
	page.Next = page.Offset + int64(len(data))
	if extent.Raw {
		page.Data = data
	}
	return page
}

// wholeCharacters cuts off a character whose other bytes are yet to come.
func wholeCharacters(data []byte) []byte {
	for start := len(data) - 1; start >= 0 && start > len(data)-utf8.UTFMax; start-- {
		if utf8.RuneStart(data[start]) {
			if !utf8.FullRune(data[start:]) {
				return data[:start]
			}
			break
		}
	}
	return data
}
