package sshlink

import (
	"bytes"
	"errors"
	"fmt"
	"os"
)

// readText drops the byte order mark that Windows editors write, and says if there was one.
func readText(path string) (text []byte, marked bool, err error) {
	text, err = os.ReadFile(path)
	if err != nil {
		return nil, false, err
	}
	if bytes.HasPrefix(text, []byte{0xff, 0xfe}) || bytes.HasPrefix(text, []byte{0xfe, 0xff}) {
		return nil, false, fmt.Errorf("%s is UTF-16 and must be UTF-8", path)
	}
	text, marked = bytes.CutPrefix(text, []byte("\ufeff"))
	return text, marked, nil
}

// writeTemporary puts data in a private file, for a reader that takes only paths.
func writeTemporary(data []byte) (string, error) {
	file, err := os.CreateTemp("", "slipway-ssh")
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return file.Name(), err
}
