package transfer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Receive has fill put files into a folder beside to, and then moves them into place,
// so that a copy which is cut short never shows there.
func Receive(to string, fill func(folder string) error) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	arriving, err := os.MkdirTemp(filepath.Dir(to), ".arriving")
	if err != nil {
		return err
	}
	defer os.RemoveAll(arriving)
	if err := fill(arriving); err != nil {
		return err
	}
	return mergeFolder(arriving, to)
}

// mergeFolder moves a folder into place. An earlier copy loses no file, since the host may have been cleaned since.
func mergeFolder(from, to string) error {
	err := os.Rename(from, to)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		move := os.Rename
		if entry.IsDir() {
			move = mergeFolder
		}
		if err := move(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
