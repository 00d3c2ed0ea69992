package remote

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
)

const (
	// filePatience is for a file server that hangs.
	filePatience = 2 * time.Minute
	// keptFor is how long a file that was put in place is taken to be there still.
	keptFor = time.Minute
	// notPlain is the status of slipway_plain.
	notPlain = 3
)

func line(verb string, args ...string) string {
	return verb + " " + shellescape.QuoteCommand(args) + "\n"
}

// onFiles runs a request that only touches files, and returns its output even if it fails.
func (h *machine) onFiles(ctx context.Context, what, body string) ([]byte, error) {
	w, err := h.link.acquire(ctx, true)
	if err != nil {
		return nil, err
	}
	var stdout bytes.Buffer
	var result reply
	done := make(chan error, 1)
	// The shell is busy until the reply has come, whether or not it is still wanted.
	go func() {
		defer h.link.release(w)
		waiting, cancel := context.WithTimeout(context.WithoutCancel(ctx), filePatience)
		defer cancel()
		var err error
		if result, err = w.call(waiting, request{body: body, stdout: &stdout}); errors.Is(err, context.DeadlineExceeded) {
			h.link.discard(w)
			err = fault.New(fault.Unreachable, "%s took over %v to %s; its file server may be down", h.Name(), filePatience, what)
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		return stdout.Bytes(), cmp.Or(err, h.fileError(what, result))
	}
}

func (h *machine) fileError(what string, result reply) error {
	switch words := strings.TrimSpace(result.stderr); {
	case result.status == 0:
		return nil
	case result.status == notPlain:
		return host.NotPlain(strings.TrimPrefix(words, "."))
	// dash has the last of these for any write that fails.
	case strings.Contains(words, "No space left") || strings.Contains(words, "quota") || strings.Contains(words, "I/O error"):
		return fault.New(fault.Limit, "cannot %s on %s: %s; free some space there and try again", what, h.Name(), words)
	default:
		return fault.New(fault.Conflict, "cannot %s on %s: %s", what, h.Name(), words)
	}
}

// format returns a quoted format from which printf makes any bytes.
func format(data []byte) string {
	out := append(make([]byte, 0, len(data)+len(data)/8+2), '\'')
	for i, b := range data {
		switch {
		case b == '\n':
			out = append(out, `\n`...)
		case b == '\r':
			out = append(out, `\r`...)
		case b == '\t' || (b >= ' ' && b <= '~' && b != '\\' && b != '\'' && b != '%' && (b != '-' || i > 0)):
			out = append(out, b)
		default:
			out = append(out, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		}
	}
	return string(append(out, '\''))
}

func (h *machine) Write(ctx context.Context, files ...host.File) error {
	files = slices.DeleteFunc(slices.Clone(files), func(file host.File) bool {
		at, known := h.kept.Load(file.Path)
		return file.Mode == host.Keep && known && time.Since(at.(time.Time)) < keptFor
	})
	if len(files) == 0 {
		return nil
	}
	var body strings.Builder
	for _, file := range files {
		body.WriteString(line("slipway_folder", path.Dir(file.Path)))
		switch name := shellescape.Quote(file.Path); {
		case strings.HasSuffix(file.Path, "/"):
		case file.Mode == host.Keep:
			fmt.Fprintf(&body, "slipway_keep %s %s %s\n", name, format(file.Data), rand.Text())
		case file.Mode == host.Append:
			fmt.Fprintf(&body, "printf %s >>%s || exit\n", format(file.Data), name)
		default:
			fmt.Fprintf(&body, "printf %s >%s || exit\n", format(file.Data), name)
		}
	}
	_, err := h.onFiles(ctx, "write "+files[len(files)-1].Path, body.String())
	for _, file := range files {
		if err == nil && file.Mode == host.Keep {
			h.kept.Store(file.Path, time.Now())
		}
	}
	return err
}

func (h *machine) Read(ctx context.Context, paths ...string) ([]jobscript.File, error) {
	found := map[string]jobscript.File{}
	// The shell's time grows with the square of the number of names.
	for part := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(paths))), 300) {
		args := []string{h.tarOptions}
		for _, name := range part {
			args = append(args, "."+name)
		}
		archive, err := h.onFiles(ctx, "read "+part[0], line("slipway_read", args...))
		if err != nil && !onlyChanged(err) {
			return nil, err
		}
		if err := unpack(archive, found); err != nil {
			return nil, fault.New(fault.Unreachable, "cannot read what tar wrote on %s: %w", h.Name(), err)
		}
	}
	files := make([]jobscript.File, len(paths))
	for i, name := range paths {
		files[i] = found[path.Clean(name)]
	}
	return files, nil
}

// onlyChanged reports whether GNU tar has no complaint but that a file grew. It has
// then taken as much as there was at the time that it gives.
func onlyChanged(err error) bool {
	return fault.Is(err, fault.Conflict) && strings.Count(err.Error(), "file changed as we read it") > strings.Count(err.Error(), "\n")
}

func unpack(archive []byte, into map[string]jobscript.File) error {
	for entries := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		data, err := io.ReadAll(io.LimitReader(entries, host.MaxRead))
		if err != nil {
			return err
		}
		// tar sends the contents only once, however many names the file has.
		if header.Typeflag == tar.TypeLink {
			data = into[path.Clean("/"+header.Linkname)].Data
		}
		into[path.Clean("/"+header.Name)] = jobscript.File{Data: data, Modified: header.ModTime}
	}
}

func (h *machine) ReadAt(ctx context.Context, name string, offset int64, limit int) ([]byte, int64, error) {
	const block = 4096
	if name == "/dev/null" {
		return nil, 0, nil
	}
	output, err := h.onFiles(ctx, "read "+name, line("slipway_read_at", name, strconv.FormatInt(offset, 10), strconv.Itoa(limit), strconv.Itoa(block)))
	if err != nil || len(output) == 0 {
		return nil, 0, err
	}
	first, rest, _ := bytes.Cut(output, []byte("\n"))
	last := bytes.LastIndexByte(rest, '\n')
	blocks := rest[:max(last, 0)]
	start, err := strconv.ParseInt(string(first), 10, 64)
	size := start + int64(len(blocks))
	if told := strings.TrimSpace(string(rest[last+1:])); err == nil && told != "" {
		size, err = strconv.ParseInt(told, 10, 64)
	}
	if err != nil {
		return nil, 0, fault.New(fault.Unreachable, "cannot read the size of %s on %s: %w", name, h.Name(), err)
	}
	if offset < 0 {
		offset = max(size+offset, 0)
	}
	// What has been written since the size was taken is left for the next read.
	end := min(size, offset+int64(limit), start+int64(len(blocks)))
	if offset >= end {
		return nil, size, nil
	}
	return blocks[offset-start : end-start], size, nil
}

func names(output []byte) []string {
	return strings.FieldsFunc(string(output), func(c rune) bool { return c == 0 })
}

func (h *machine) List(ctx context.Context, folder string) ([]string, error) {
	output, err := h.onFiles(ctx, "list "+folder, line("slipway_list", folder))
	return names(output), err
}

func (h *machine) Remove(ctx context.Context, name string) error {
	_, err := h.onFiles(ctx, "remove "+name, line("exec rm -rf", name))
	for kept := range h.kept.Range {
		if strings.HasPrefix(kept.(string)+"/", path.Clean(name)+"/") {
			h.kept.Delete(kept)
		}
	}
	return err
}
