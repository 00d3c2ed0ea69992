package export

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"slipway/definitions/fault"
)

// markWithin is the number of bytes, at the start of a file, that are searched for the mark of an export.
const markWithin = 1024

// replaceFile puts what write makes at path, whole or not at all. What it makes must hold mark.
func replaceFile(ctx context.Context, path, mark string, write func(io.Writer) error) error {
	check := func() error {
		info, err := existing(path)
		switch {
		case info == nil:
			return err
		case info.IsDir():
			return fault.New(fault.Conflict, "%s is a folder, and this format is one file; name the file", path)
		case !info.Mode().IsRegular() || info.Size() > 0 && !hasMark(path, mark):
			return fault.New(fault.Conflict,
				"%s is not an earlier export in this format; choose another name, or remove it", path)
		}
		return nil
	}
	return buildAndInstall(ctx, path, check,
		func(fresh string) error { return createFile(fresh, write) },
		func(fresh string) error { return os.Rename(fresh, path) })
}

// replaceFolder puts the folder that fill makes at path. It replaces only a folder whose every entry is exported.
func replaceFolder(
	ctx context.Context, path string,
	exported func(path string, entry fs.DirEntry) bool, fill func(folder string) error,
) error {
	check := func() error {
		info, err := existing(path)
		if info == nil {
			return err
		}
		if !info.IsDir() {
			return fault.New(fault.Conflict, "%s is not a folder; choose another name, or remove it", path)
		}
		if here, err := os.Stat("."); err == nil && os.SameFile(here, info) {
			return fault.New(fault.Conflict,
				"%s is the current folder, which an export would replace; name a new folder in it", path)
		}
		return filepath.WalkDir(path, func(inner string, entry fs.DirEntry, err error) error {
			if err == nil && inner != path && !exported(inner, entry) {
				return fault.New(fault.Conflict, "%s is not part of an earlier export; choose a new or empty folder", inner)
			}
			return err
		})
	}
	build := func(fresh string) error {
		if err := os.Mkdir(fresh, 0o700); err != nil {
			return err
		}
		return fill(fresh)
	}
	return buildAndInstall(ctx, path, check, build, func(fresh string) error {
		// A folder cannot be renamed over another. For an instant there is none, but never a mixture.
		old := fresh + ".old"
		if err := os.Rename(path, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		err := os.Rename(fresh, path)
		if err != nil {
			_ = os.Rename(old, path)
		}
		return err
	})
}

// buildAndInstall builds an export in a private folder beside path, and installs it if check allows.
func buildAndInstall(ctx context.Context, path string, check func() error, build, install func(fresh string) error) error {
	if err := check(); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(filepath.Dir(path), ".slipway-export-")
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.NotFound, "there is no folder %s to export into; make it first", filepath.Dir(path))
	}
	if err != nil {
		return cannotWrite(path, err)
	}
	defer os.RemoveAll(stage)
	fresh := filepath.Join(stage, "export")
	if err := build(fresh); err != nil {
		return cannotWrite(path, err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// Building takes long enough for something else to appear there.
	if err := check(); err != nil {
		return err
	}
	return cannotWrite(path, install(fresh))
}

// cannotWrite names the output in a file's error, in place of a stage that the user never sees.
func cannotWrite(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, failure.Err)
	}
	return err
}

// existing describes what is at path, or returns nil if nothing is.
func existing(path string) (fs.FileInfo, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.EINVAL):
		return nil, fault.At("output", "%v", cannotWrite(path, err))
	case err != nil:
		return nil, cannotWrite(path, err)
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, fault.New(fault.Conflict, "%s is a symbolic link; name its target, or choose another name", path)
	}
	return info, nil
}

func createFile(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 32<<10)
	err = write(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	return errors.Join(err, file.Close())
}

func hasMark(path, mark string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, markWithin))
	return bytes.Contains(start, []byte(mark))
}
