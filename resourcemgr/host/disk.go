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

const maxSmallFile = 1<<20 + 1

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Write implements Files.
func (Disk) Write(_ context.Context, files ...File) error {
	for _, file := range files {
		if _, err := os.Stat(file.Path); err == nil && file.Mode == Keep {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(file.Path), 0o700); err != nil {
			return err
		}
		if err := write(file); err != nil {
			return err
		}
	}
	return nil
}

func write(file File) error {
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

// open never waits, as opening a named pipe would. file is nil if there is no plain file.
func open(path string) (file *os.File, info fs.FileInfo, err error) {
	if info, err = os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, fault.New(fault.Unsupported, "%s is not a plain file, so it cannot be read", path)
	}
	if err == nil {
		file, err = os.Open(path)
	}
	if err == nil {
		// On NFS only the open file's size is sure to be fresh.
		if info, err = file.Stat(); err != nil {
			_ = file.Close()
		}
	}
	if absent(err) {
		return nil, nil, nil
	}
	return file, info, err
}

// Read implements Files.
func (Disk) Read(_ context.Context, paths ...string) ([]jobscript.File, error) {
	files := make([]jobscript.File, len(paths))
	for i, path := range paths {
		file, info, err := open(path)
		if err != nil {
			return nil, err
		}
		if file == nil {
			continue
		}
		// The time must not be older than the last line that is read.
		files[i].Modified = info.ModTime()
		files[i].Data, err = io.ReadAll(io.LimitReader(file, min(info.Size(), maxSmallFile)))
		if err = errors.Join(err, file.Close()); err != nil {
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
	file, info, err := open(path)
	if file == nil || err != nil {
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
	folder, err := os.Open(path)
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
func (Disk) Remove(_ context.Context, path string) error { return os.RemoveAll(path) }
