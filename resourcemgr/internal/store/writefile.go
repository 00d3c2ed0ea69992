package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const temporaryPrefix = ".new-"

// WriteFile replaces a file so that neither a crash nor a full disk leaves part of it.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	temporary := filepath.Join(filepath.Dir(path), temporaryPrefix+Token())
	err := writeAndSync(temporary, data, mode)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err == nil {
		return nil
	}
	_ = os.Remove(temporary)
	// The temporary file's name would mean nothing to the user.
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

func writeAndSync(path string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
