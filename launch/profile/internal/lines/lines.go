// Package lines reads a profiler's text line by line, within limits, and names the place of a mistake.
package lines

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"slipway/definitions/fault"
)

const (
	maxLine = 4 << 20
	maxFile = 4 << 30
	// Deflate reaches 1,032 to 1 on a run of one byte. No profile comes near that.
	maxExpansion = 500
)

// Reader reads one file after another, with one buffer.
type Reader struct {
	ctx    context.Context
	name   string
	source io.Reader
	buffer []byte
	// pending is the part of buffer that follows the current line.
	pending []byte
	line    []byte
	number  int
	// room is the number of bytes that the file may still have.
	room  int64
	atEnd bool
	err   error
}

// NewReader returns a Reader that stops when ctx ends.
func NewReader(ctx context.Context) *Reader {
	return &Reader{ctx: ctx, buffer: make([]byte, 64<<10)}
}

// Read opens a file, which is unpacked if its name ends in .gz, and has parse call Next.
// A failure to read wins over the error of parse, which then saw only a part of the file.
func (r *Reader) Read(path string, parse func() error) error {
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	*r = Reader{ctx: r.ctx, buffer: r.buffer, name: path, source: file, room: maxFile}
	switch {
	case !info.Mode().IsRegular():
		return fault.Problems{{File: path, Message: "this is not a plain file"}}.Err()
	case info.Size() > maxFile:
		return fault.New(fault.Limit, "%s: a profile's file may have at most 4 GiB", path)
	case strings.HasSuffix(path, ".gz"):
		r.source, err = gzip.NewReader(file)
		if err != nil {
			return r.Errorf("this is not a gzip file: %v", err)
		}
		r.room = min(maxFile, maxExpansion*info.Size()+1<<20)
	}
	err = parse()
	if r.err != nil {
		return r.err
	}
	return err
}

// Next moves to the next line, and reports whether there is one.
func (r *Reader) Next() bool {
	for r.err == nil {
		if end := bytes.IndexByte(r.pending, '\n'); end >= 0 {
			r.line, r.pending = r.pending[:end], r.pending[end+1:]
			if end > 0 && r.line[end-1] == '\r' {
				r.line = r.line[:end-1]
			}
			r.number++
			if r.number == 1 {
				r.line = bytes.TrimPrefix(r.line, []byte("\ufeff"))
			}
			return true
		}
		if r.atEnd {
			// Every tool ends its last line, though TAU may put a NUL after it.
			if len(bytes.Trim(r.pending, "\x00 \t\r")) > 0 {
				r.number++
				r.err = r.Errorf("the last line has no end, so the file was cut short or is not a profile")
			}
			break
		}
		r.fill()
	}
	r.line = nil
	return false
}

// fill reads more of the file into pending, or sets atEnd or err.
func (r *Reader) fill() {
	r.err = r.ctx.Err()
	if r.err != nil {
		return
	}
	if len(r.pending) >= maxLine {
		r.number++
		r.err = r.Limitf("a line may have at most 4 MiB")
		return
	}
	if len(r.pending) == len(r.buffer) {
		r.buffer = make([]byte, 2*len(r.buffer))
	}
	kept := copy(r.buffer, r.pending)
	n, err := r.source.Read(r.buffer[kept:])
	r.pending = r.buffer[:kept+n]
	r.room -= int64(n)
	switch {
	case r.room < 0:
		r.err = r.Limitf("a file may unpack to at most 4 GiB, and %d times its size", maxExpansion)
	case errors.Is(err, io.EOF):
		r.atEnd = true
	case err != nil:
		r.number += 1 + bytes.Count(r.pending, []byte("\n"))
		r.err = r.Errorf("the file is damaged or was cut short: %v", err)
	}
}

// Bytes returns the line without its end. The next call of Next overwrites it.
func (r *Reader) Bytes() []byte { return r.line }

// Text returns a copy of the line.
func (r *Reader) Text() string { return string(r.line) }

// Errorf returns an invalid error at the current line.
func (r *Reader) Errorf(format string, args ...any) error {
	return fault.Problems{{File: r.name, Line: max(r.number, 1), Message: fmt.Sprintf(format, args...)}}.Err()
}

// Expected returns the error for a line, or an end of the file, that is not what the format has there.
func (r *Reader) Expected(what string) error {
	if r.line == nil {
		return r.Errorf("the file ends before %s; it was cut short, as by a full disk or a killed job", what)
	}
	return r.Errorf("expected %s, but found %.60q", what, r.line)
}

// Limitf returns a limit error at the current line.
func (r *Reader) Limitf(format string, args ...any) error {
	return fault.New(fault.Limit, "%s:%d: %s", r.name, max(r.number, 1), fmt.Sprintf(format, args...))
}

// Limit is Limitf for a limit that something else has reported. It returns nil for nil.
func (r *Reader) Limit(passed error) error {
	if passed == nil {
		return nil
	}
	return r.Limitf("%v", passed)
}
