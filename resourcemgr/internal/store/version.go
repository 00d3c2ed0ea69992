package store

import (
	"errors"
	"io"
	"math"
	"os"
)

// headSize covers the start of a record, where it names its job and counts its changes.
const headSize = 512

// Version tells one content of a record's file from the others. A file's number would not do, since it is given out
// again, nor its time, which is coarse.
type Version struct {
	size, modified int64
	head           string
}

// Version returns that of a record as it is now, or an error that wraps fs.ErrNotExist.
func (s *Store) Version(id string) (Version, error) {
	_, version, err := s.read(id, headSize)
	return version, err
}

// Read returns a record and its Version, or an error that wraps fs.ErrNotExist.
func (s *Store) Read(id string) ([]byte, Version, error) { return s.read(id, math.MaxInt64) }

func (s *Store) read(id string, limit int64) ([]byte, Version, error) {
	// Unlike stat, open makes NFS ask the server.
	file, err := os.Open(s.Path(id))
	if err != nil {
		return nil, Version{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, Version{}, err
	}
	data, err := readPart(file, 0, min(info.Size(), limit))
	return data, Version{info.Size(), info.ModTime().UnixNano(), string(data[:min(len(data), headSize)])}, err
}

// readPart returns less if the file ends sooner.
func readPart(file *os.File, offset, length int64) ([]byte, error) {
	data := make([]byte, length)
	n, err := file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}
