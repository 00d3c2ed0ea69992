package transfer

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// entry is a file, folder or link of the source.
type entry struct {
	name string
	kind kind
	info fs.FileInfo
	// version differs after any change. It is empty if that cannot be promised.
	version string
}

// tree is the source as it was found. A folder comes before its contents.
type tree struct {
	root    string
	entries []entry
	// omitted holds what exists but is not to be copied.
	omitted map[string]bool
	// special holds the paths that are not a file, folder or link.
	special []string
	// rules holds the ignore rules of each folder that was walked. The top is ".".
	rules map[string]rules
}

func (t *tree) local(name string) string { return filepath.Join(t.root, name) }

// walk adds a folder's contents, and writes each path to found as scan.sh reads it.
func (t *tree) walk(ctx context.Context, folder string, outer rules, found io.Writer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	children, err := os.ReadDir(t.local(folder))
	if err != nil {
		return unlessGone(err)
	}
	rules := outer.enter(t.local(folder), folder, children)
	t.rules[path.Clean(folder)] = rules
	for _, child := range children {
		name := path.Join(folder, child.Name())
		if child.Name() == ".git" || strings.HasPrefix(child.Name(), stagePrefix) || rules.ignores(name, child.IsDir()) {
			t.omitted[name] = true
			continue
		}
		info, err := child.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		e := entry{name: name, kind: kindOf(info), info: info, version: version(info, time.Now())}
		if e.kind == kindOther {
			t.omitted[name] = true
			t.special = append(t.special, name)
			continue
		}
		t.entries = append(t.entries, e)
		if _, err := io.WriteString(found, "./"+name+"\x00"); err != nil {
			return err
		}
		if e.kind == kindFolder {
			if err := t.walk(ctx, name, rules, found); err != nil {
				return err
			}
		}
	}
	return nil
}

// unlessGone drops the error of a file that has vanished, as editors' temporary files do.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (t *tree) omit(folder string) {
	t.omitted[folder] = true
	t.entries = slices.DeleteFunc(t.entries, func(e entry) bool { return t.omits(e.name) })
}

func (t *tree) omits(name string) bool {
	for ; name != "."; name = parent(name) {
		if t.omitted[name] {
			return true
		}
	}
	return false
}

// wouldOmit reports whether the rules exclude a path that the source does not have.
func (t *tree) wouldOmit(name string, isFolder bool) bool {
	top := parent(name)
	for top != "." && t.rules[top].matcher == nil {
		top = parent(top)
	}
	rules, walked := t.rules[top]
	for ; walked && name != top; name, isFolder = parent(name), true {
		if rules.ignores(name, isFolder) {
			return true
		}
	}
	return false
}

func (t *tree) has(name string) bool {
	_, err := os.Lstat(t.local(name))
	return err == nil
}

func parent(name string) string {
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 {
		return name[:slash]
	}
	return "."
}

func kindOf(info fs.FileInfo) kind {
	switch info.Mode().Type() {
	case 0:
		return kindFile
	case fs.ModeDir:
		return kindFolder
	case fs.ModeSymlink:
		return kindLink
	}
	return kindOther
}

// coarsestTick is the resolution of times on FAT.
const coarsestTick = 2 * time.Second

// version is empty for a file that changed within the present tick of its file
// system's clock, since it could change again and keep its times.
func version(info fs.FileInfo, now time.Time) string {
	_, _, changed := identify(info)
	tick := 20 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = coarsestTick
	}
	if now.Sub(changed).Abs() < tick {
		return ""
	}
	text := make([]byte, 0, 40)
	for _, number := range []int64{info.Size(), info.ModTime().UnixNano(), changed.Sub(info.ModTime()).Nanoseconds()} {
		text = append(strconv.AppendInt(text, number, 36), '.')
	}
	return string(text)
}

func (t *tree) target(e entry) (string, error) {
	target, err := os.Readlink(t.local(e.name))
	return filepath.ToSlash(target), err
}
