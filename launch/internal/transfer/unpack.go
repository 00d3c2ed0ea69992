package transfer

import (
	"archive/tar"
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"slipway/definitions/fault"
)

const blockSize = 512

// unpack reads archives, each padded with empty blocks, up to the script's end marker.
func (d *download) unpack(input *bufio.Reader) (err error) {
	if err = os.MkdirAll(d.to, 0o777); err != nil {
		return err
	}
	if d.root, err = os.OpenRoot(d.to); err != nil {
		return err
	}
	defer d.root.Close()
	for {
		block, err := input.Peek(blockSize)
		switch {
		case errors.Is(err, io.EOF) && (string(block) == "whole" || string(block) == "changed"):
			d.changed = string(block) == "changed"
			return d.finishFolders()
		case err != nil:
		case len(bytes.Trim(block, "\x00")) == 0:
			_, err = input.Discard(blockSize)
		default:
			err = d.unpackArchive(tar.NewReader(input))
		}
		if err != nil {
			return err
		}
	}
}

func (d *download) unpackArchive(archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := d.unpackMember(header, archive); err != nil {
			return err
		}
	}
}

// unpackMember writes one member of an archive, unless the comparison keeps the local file.
func (d *download) unpackMember(header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	if name != "." && !isInside(name) {
		return fault.New(fault.Rejected, "the host sent %q, which is outside the folder", header.Name)
	}
	// What has appeared since the listing may be this very download.
	announced, ok := d.listed[name]
	if !ok || name == "." || d.arrived[name] {
		return nil
	}
	if _, stays := slices.BinarySearch(d.newerHere, name); stays {
		return nil
	}
	// Windows cannot hold every name.
	if !filepath.IsLocal(name) || filepath.ToSlash(name) != name {
		d.unsupported = append(d.unsupported, name)
		return nil
	}
	// Archives round times down to the second.
	if exact := time.Unix(0, announced.modified); exact.Unix() == header.ModTime.Unix() {
		header.ModTime = exact
	}
	header.Name = name
	// Replacing a file with itself would cut off the job that is writing to it.
	local, err := os.Stat(filepath.Join(d.to, name))
	itself := err == nil && announced.isSameFile(local, d.hostname)

	switch {
	case header.Typeflag == tar.TypeDir:
		if !itself {
			d.folders = append(d.folders, header)
		}
		return d.root.MkdirAll(name, 0o700)
	case itself:
		err = nil
	case announced.kind == kindLink && header.Typeflag == tar.TypeSymlink:
		if !staysWithin(name, header.Linkname) {
			d.escapingLinks = append(d.escapingLinks, name)
			return nil
		}
		err = d.replace(name, func(temporary string) (string, error) {
			return linkSum(header.Linkname), d.root.Symlink(header.Linkname, temporary)
		})
		if err != nil && !hasModes {
			// Windows makes links only with a privilege.
			d.unsupported = append(d.unsupported, name)
			return nil
		}
	case header.Typeflag == tar.TypeReg:
		err = d.writeFile(header, content)
	case announced.kind == kindFile && header.Typeflag == tar.TypeLink && d.arrived[path.Clean(header.Linkname)]:
		err = d.writeCopy(header)
	default:
		d.unsupported = append(d.unsupported, name)
		return nil
	}
	if err == nil {
		d.arrived[name] = true
		d.files = append(d.files, filepath.Join(d.to, name))
	}
	return err
}

// replace puts in place, in one step, what create makes under a temporary name.
func (d *download) replace(name string, create func(temporary string) (sum string, err error)) error {
	if err := d.root.MkdirAll(parent(name), 0o777); err != nil {
		return err
	}
	temporary := path.Join(parent(name), ".slipway-fetch."+rand.Text())
	sum, err := create(temporary)
	if err == nil {
		err = d.checkUnchanged(name)
	}
	if err == nil {
		err = d.root.Rename(temporary, name)
	}
	if err != nil {
		_ = d.root.Remove(temporary)
		return err
	}
	d.recordArrival(name, sum)
	return nil
}

func (d *download) writeFile(header *tar.Header, content io.Reader) error {
	d.meter.message = "fetching " + header.Name
	return d.replace(header.Name, func(temporary string) (string, error) {
		file, err := d.root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return "", err
		}
		hash := sha256.New()
		_, err = io.Copy(io.MultiWriter(file, hash, d.meter), content)
		if err == nil {
			err = file.Chmod(header.FileInfo().Mode().Perm())
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
		return shorten(hash.Sum(nil)), d.root.Chtimes(temporary, time.Time{}, header.ModTime)
	})
}

// writeCopy serves a file's further names, for which tar sends no content.
func (d *download) writeCopy(header *tar.Header) error {
	first, err := d.root.Open(path.Clean(header.Linkname))
	if err != nil {
		return err
	}
	defer first.Close()
	return d.writeFile(header, first)
}

// finishFolders comes last, since writing in a folder changes its time. Folders
// stay writable for the next fetch.
func (d *download) finishFolders() error {
	for _, folder := range slices.Backward(d.folders) {
		mode := folder.FileInfo().Mode().Perm() | 0o700
		if info, err := d.root.Stat(folder.Name); err == nil {
			mode |= info.Mode() & fs.ModeSetgid
		}
		if err := d.root.Chmod(folder.Name, mode); err != nil {
			return err
		}
		if err := d.root.Chtimes(folder.Name, time.Time{}, folder.ModTime); err != nil {
			return err
		}
	}
	return nil
}

// staysWithin reports whether a link is sure to lead to somewhere in the folder. Where ".." follows a name, that may be
// another link, and the text does not tell where it leads.
func staysWithin(link, target string) bool {
	afterName := false
	for part := range strings.SplitSeq(target, "/") {
		if part == ".." && afterName {
			return false
		}
		afterName = afterName || (part != ".." && part != "." && part != "")
	}
	return !path.IsAbs(target) && filepath.IsLocal(path.Join(parent(link), target))
}
