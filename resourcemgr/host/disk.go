package host

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/jobscript"
)

// Disk is this machine's file system.
type Disk struct{}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Write implements Files.
func (Disk) Write(_ context.Context, files ...File) error {
	for _, file := range files {
		err := write(file)
		if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) {
			return fault.New(fault.Conflict, "%w", err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func write(file File) error {
	if file.Mode == Keep {
		if _, err := os.Stat(file.Path); err == nil {
			return nil
		}
	}
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o700); err != nil {
		return err
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	switch {
	case strings.HasSuffix(file.Path, "/"):
		return nil
	case file.Mode == Keep:
		return store.WriteFile(file.Path, file.Data, 0o600)
	case file.Mode == Append:
		flags = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	}
	out, err := os.OpenFile(file.Path, flags, 0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(file.Data)
	return errors.Join(err, out.Close())
}

// openPlain opens a plain file. It refuses any other, since opening a named pipe would wait.
func openPlain(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, NotPlain(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	// On NFS only the open file's size is sure to be fresh.
	info, err = file.Stat()
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// Read implements Files.
func (Disk) Read(_ context.Context, paths ...string) ([]jobscript.File, error) {
	files := make([]jobscript.File, len(paths))
	for i, path := range paths {
		file, info, err := openPlain(path)
		if absent(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		// The time must not be older than the last line that is read.
		files[i].Modified = info.ModTime()
		files[i].Data, err = io.ReadAll(io.LimitReader(file, min(info.Size(), MaxRead)))
		err = errors.Join(err, file.Close())
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// ReadAt implements Files.
func (Disk) ReadAt(_ context.Context, path string, offset int64, limit int) ([]byte, int64, error) {
	if path == os.DevNull {
		return nil, 0, nil
	}
	file, info, err := openPlain(path)
	if absent(err) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	if offset < 0 {
		offset = max(info.Size()+offset, 0)
	}
	data := make([]byte, max(min(info.Size()-offset, int64(limit)), 0))
	n, err := file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], info.Size(), err
}

// List implements Files.
func (Disk) List(_ context.Context, path string) ([]string, error) {
	// With the slash, a named pipe is refused rather than waited for.
	folder, err := os.Open(path + string(filepath.Separator))
	if absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(0)
}

// Remove implements Files.
func (Disk) Remove(_ context.Context, path string) error {
	err := os.RemoveAll(path)
	if absent(err) {
		return nil
	}
	return err
}
