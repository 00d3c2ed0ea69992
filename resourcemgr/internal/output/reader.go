// Package output reads and follows what jobs write, in pages that end on whole characters.
package output

import (
	"bytes"
	"cmp"
	"context"
	"sync/atomic"
	"unicode/utf8"

	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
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
	Read(id string) (*records.Record, error)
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
	return o.NewPass().Read(ctx, id, task, extent)
}

// withDefaults returns the extent with a stream, and a limit within the bounds.
func (e Extent) withDefaults() Extent {
	e.Stream = cmp.Or(e.Stream, records.Stdout)
	if e.Limit <= 0 {
		e.Limit = defaultPage
	}
	e.Limit = min(max(e.Limit, utf8.UTFMax), maxPage)
	return e
}

// newPage makes a page, with Data and without Text, of the part that was read for an extent.
func newPage(file string, found part, extent Extent) Output {
	page := Output{Path: file, Offset: found.offset, Data: found.data, Size: found.size}
	if extent.Offset < 0 {
		// An offset from the end may fall within a character.
		for range utf8.UTFMax - 1 {
			if page.Offset > 0 && len(page.Data) > 0 && !utf8.RuneStart(page.Data[0]) {
				page.Data = page.Data[1:]
				page.Offset++
			}
		}
	}
	page.Done = found.over && found.end() >= found.size
	if !page.Done {
		page.Data = wholeCharacters(page.Data)
	}
	page.Next = page.Offset + int64(len(page.Data))
	return page
}

// textOf replaces each byte that is not UTF-8.
func textOf(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	return string(bytes.Runes(data))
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
