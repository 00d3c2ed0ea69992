package remote

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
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
	// fileTimeout is for a file server that hangs.
	fileTimeout = 2 * time.Minute
	// keptTTL is how long a file that was put in place is taken to be there still.
	keptTTL = time.Minute
	// notPlain is the status of slipway_plain.
	notPlain = 3
)

// fileRequest runs a request that only touches files, and returns its output even if it fails.
// what completes the words "cannot ..." in an error.
func (h *sshHost) fileRequest(ctx context.Context, what, body string) ([]byte, error) {
	w, err := h.link.acquire(ctx, forFiles)
	if err != nil {
		return nil, err
	}
	var stdout bytes.Buffer
	var result reply
	done := make(chan error, 1)
	// The shell is busy until the reply has come, whether or not it is still wanted.
	go func() {
		defer h.link.release(w)
		waiting, cancel := context.WithTimeout(context.WithoutCancel(ctx), fileTimeout)
		defer cancel()
		var err error
		result, err = w.call(waiting, request{body: body, stdout: &stdout})
		if errors.Is(err, context.DeadlineExceeded) {
			h.link.discard(w)
			err = fault.New(fault.Unreachable,
				"%s took over %v to %s; its file server may be down", h.Name(), fileTimeout, what)
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return stdout.Bytes(), h.fileError(what, result)
	}
}

// dash says "I/O error" of any write that fails.
var diskIsFull = regexp.MustCompile(`No space left|quota|I/O error`)

// fileError returns nil for a request that succeeded.
func (h *sshHost) fileError(what string, result reply) error {
	complaint := strings.TrimSpace(result.stderr)
	switch {
	case result.status == 0:
		return nil
	case result.status == notPlain:
		return host.NotPlain(complaint)
	case diskIsFull.MatchString(complaint):
		return fault.New(fault.Limit,
			"cannot %s on %s: %s; free some space there and try again", what, h.Name(), complaint)
	default:
		return fault.New(fault.Conflict, "cannot %s on %s: %s", what, h.Name(), complaint)
	}
}

func (h *sshHost) Write(ctx context.Context, files ...host.File) error {
	files = slices.DeleteFunc(slices.Clone(files), func(file host.File) bool {
		at, known := h.kept.Load(file.Path)
		return file.Mode == host.Keep && known && time.Since(at.(time.Time)) < keptTTL
	})
	if len(files) == 0 {
		return nil
	}
	var body strings.Builder
	for _, file := range files {
		body.WriteString(line("slipway_folder", path.Dir(file.Path)))
		name := shellescape.Quote(file.Path)
		switch {
		case strings.HasSuffix(file.Path, "/"):
		case file.Mode == host.Keep:
			fmt.Fprintf(&body, "slipway_keep %s %s %s\n", name, printfFormat(file.Data), rand.Text())
		case file.Mode == host.Append:
			fmt.Fprintf(&body, "printf %s >>%s || exit\n", printfFormat(file.Data), name)
		default:
			fmt.Fprintf(&body, "printf %s >%s || exit\n", printfFormat(file.Data), name)
		}
	}
	_, err := h.fileRequest(ctx, "write "+files[len(files)-1].Path, body.String())
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.Mode == host.Keep {
			h.kept.Store(file.Path, time.Now())
		}
	}
	return nil
}

func (h *sshHost) Read(ctx context.Context, paths ...string) ([]jobscript.File, error) {
	byFolder := map[string][]string{}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		folder, name := splitForTar(file)
		byFolder[folder] = append(byFolder[folder], name)
	}
	found := map[string]map[string]jobscript.File{}
	for folder, names := range byFolder {
		var err error
		if found[folder], err = h.readBelow(ctx, folder, names); err != nil {
			return nil, err
		}
	}
	files := make([]jobscript.File, len(paths))
	for i, file := range paths {
		folder, name := splitForTar(file)
		files[i] = found[folder][path.Clean(name)]
	}
	return files, nil
}

// splitForTar splits a path after its last "..", since tar would leave that much out of the file's name.
// The name starts with a slash, and the root is "".
func splitForTar(file string) (folder, name string) {
	up := strings.LastIndex(file, "/../")
	if up < 0 {
		return "", file
	}
	return file[:up+len("/..")], file[up+len("/.."):]
}

// readBelow returns those of a folder's files that exist, by their clean names.
func (h *sshHost) readBelow(ctx context.Context, folder string, names []string) (map[string]jobscript.File, error) {
	found := map[string]jobscript.File{}
	// The shell's time grows with the square of the number of names.
	for part := range slices.Chunk(names, 300) {
		args := append([]string{h.tarOptions, folder}, part...)
		archive, err := h.fileRequest(ctx, "read "+folder+part[0], line("slipway_read", args...))
		if err != nil && !onlyChanged(err) {
			return nil, err
		}
		if err := unpack(archive, found); err != nil {
			return nil, fault.New(fault.Unreachable, "cannot read what tar wrote on %s: %w", h.Name(), err)
		}
	}
	return found, nil
}

// onlyChanged reports whether GNU tar has no complaint but that a file grew. It has
// then taken as much as there was at the time that it gives.
func onlyChanged(err error) bool {
	lines := strings.Count(err.Error(), "\n") + 1
	return fault.Is(err, fault.Conflict) && strings.Count(err.Error(), "file changed as we read it") >= lines
}

func unpack(archive []byte, into map[string]jobscript.File) error {
	entries := tar.NewReader(bytes.NewReader(archive))
	for {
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

func (h *sshHost) ReadAt(ctx context.Context, name string, offset int64, limit int) ([]byte, int64, error) {
	const block = 4096
	if name == "/dev/null" {
		return nil, 0, nil
	}
	body := line("slipway_read_at", name, strconv.FormatInt(offset, 10), strconv.Itoa(limit), strconv.Itoa(block))
	output, err := h.fileRequest(ctx, "read "+name, body)
	if err != nil || len(output) == 0 {
		return nil, 0, err
	}
	start, blocks, size, err := parseBlocks(output)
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

// parseBlocks reads what slipway_read_at prints: where the blocks start in the file, the blocks, and the file's size.
func parseBlocks(output []byte) (start int64, blocks []byte, size int64, err error) {
	firstLine, rest, _ := bytes.Cut(output, []byte("\n"))
	start, err = strconv.ParseInt(string(firstLine), 10, 64)
	if err != nil {
		return 0, nil, 0, err
	}
	lastNewline := bytes.LastIndexByte(rest, '\n')
	blocks = rest[:max(lastNewline, 0)]
	sizeText := strings.TrimSpace(string(rest[lastNewline+1:]))
	if sizeText == "" {
		return start, blocks, start + int64(len(blocks)), nil
	}
	size, err = strconv.ParseInt(sizeText, 10, 64)
	return start, blocks, size, err
}

func (h *sshHost) List(ctx context.Context, folder string) ([]string, error) {
	output, err := h.fileRequest(ctx, "list "+folder, line("slipway_list", folder))
	return splitNames(output), err
}

func (h *sshHost) Remove(ctx context.Context, name string) error {
	_, err := h.fileRequest(ctx, "remove "+name, line("exec rm -rf", name))
	for kept := range h.kept.Range {
		if strings.HasPrefix(kept.(string)+"/", path.Clean(name)+"/") {
			h.kept.Delete(kept)
		}
	}
	return err
}
