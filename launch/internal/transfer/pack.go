package transfer

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path"

	"slipway/definitions/fault"
)

// FetchCompressed copies the plain files of a folder on the host, without its subfolder skip,
// into the local folder to. They come as one compressed stream, which suits many small texts.
func FetchCompressed(ctx context.Context, run Shell, from, skip, to string) error {
	return run.withOutput(ctx, script("pack.sh", from, skip), func(output io.Reader) error {
		return unpackCompressed(output, to)
	})
}

func unpackCompressed(compressed io.Reader, to string) error {
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	input, err := gzip.NewReader(compressed)
	if err != nil {
		return err
	}
	archive := tar.NewReader(input)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeReg {
			if err := writePrivate(root, path.Clean(header.Name), archive); err != nil {
				return err
			}
		}
	}
	rest, err := io.ReadAll(io.LimitReader(input, 1<<20))
	if err == nil && !bytes.HasSuffix(rest, []byte("whole")) {
		err = fault.New(fault.Conflict,
			"tar could not read all of the folder on the host, or it is still being written; try again")
	}
	return err
}

func writePrivate(root *os.Root, name string, content io.Reader) error {
	if err := root.MkdirAll(parent(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
