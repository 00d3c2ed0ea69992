package gdb

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
)

// container is the file system of a process that has another than gdb. gdb could enter it by itself only as root, so
// it reads the files through /proc/PID/root.
//
// Two things go wrong on that way. An absolute link leads out to the node's own file, as Debian's to the dynamic
// linker does. And gdb opens the program again under its real path, where the node may have another. In these cases,
// gdb gets a temporary folder of links into the container, in which those two files are right.
type container struct {
	// root leads into the container. sysroot is root, or the temporary folder.
	root, sysroot string
	// prefix is what the kernel puts before the process's paths, after a chroot.
	prefix string
	// remove is set once there is a temporary folder.
	remove func()
}

// maxLinks is Linux's own limit for one path.
const maxLinks = 40

// findContainer returns nil for a process that sees the files that this one does.
func findContainer(pid int) *container {
	root := procPath(pid, "root")
	prefix, err := os.Readlink(root)
	if err != nil || (sameFile(root, "/") && sameFile(procPath(pid, "ns/mnt"), "/proc/self/ns/mnt")) {
		return nil
	}
	return &container{root: root, sysroot: root, prefix: strings.TrimSuffix(prefix, "/")}
}

// InContainer reports whether a process has other files than this one.
func InContainer(pid int) bool { return findContainer(pid) != nil }

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// resolve follows the links in a path as the container would.
func (c *container) resolve(name string) string {
	resolved, rest := "/", name
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, part)
		target, err := os.Readlink(c.root + next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		links++
		rest = target + "/" + rest
		if path.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved
}

// offer prepares the sysroot for a program, and returns the name by which gdb is to open that.
func (c *container) offer(program string) (string, error) {
	program = c.resolve(program)
	file, asked := c.root+program, c.prefix+program
	if err := checkProgram(file); err != nil {
		return "", err
	}
	if linker := dynamicLinker(file); linker != "" {
		linkerFile := c.root + c.resolve(linker)
		if !sameFile(c.root+linker, linkerFile) {
			if err := c.replace(linker, linkerFile, os.Symlink); err != nil {
				return "", err
			}
		}
	}
	var err error
	_, errOnNode := os.Stat(asked)
	switch {
	case errOnNode == nil && !sameFile(asked, file):
		err = c.replace(asked, file, copyFile)
	case c.prefix != "":
		err = c.replace(asked, file, os.Symlink)
	}
	return c.sysroot + asked, err
}

func dynamicLinker(program string) string {
	file, err := elf.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(segment.Open())
			return strings.TrimRight(string(name), "\x00")
		}
	}
	return ""
}

// replace has put make a name in the sysroot from a file. The folders above it become real ones.
func (c *container) replace(name, file string, put func(from, to string) error) error {
	if c.sysroot == c.root {
		if err := c.makeSysroot(); err != nil {
			return fmt.Errorf("cannot show gdb the container's files: %w", err)
		}
	}
	folder := "/"
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		folder = path.Join(folder, part)
		if info, err := os.Lstat(c.sysroot + folder); err == nil && info.IsDir() {
			continue
		}
		_ = os.Remove(c.sysroot + folder)
		if err := os.Mkdir(c.sysroot+folder, 0o700); err != nil {
			return err
		}
		if err := c.linkEntries(folder); err != nil {
			return err
		}
	}
	_ = os.Remove(c.sysroot + path.Clean(name))
	return put(file, c.sysroot+path.Clean(name))
}

// makeSysroot makes the temporary folder. Launchers end a rank with SIGKILL to its process group, so a process outside
// of that group removes the folder, at the end of its input.
func (c *container) makeSysroot() error {
	// TMPDIR may be a shared folder with a quota.
	folder, err := os.MkdirTemp("/tmp", "slipway-root-")
	if err != nil {
		return err
	}
	cleaner := exec.Command("/bin/sh", "-c", `trap '' HUP INT TERM USR1 USR2; read -r _; command -p rm -rf "$0"`, folder)
	cleaner.Env, cleaner.SysProcAttr = []string{}, ownSession()
	input, err := cleaner.StdinPipe()
	if err == nil {
		err = cleaner.Start()
	}
	if err != nil {
		return errors.Join(err, os.Remove(folder))
	}
	c.sysroot = folder
	c.remove = func() { _ = errors.Join(input.Close(), cleaner.Wait()) }
	return c.linkEntries("/")
}

// linkEntries fills a folder of the sysroot with links to what the container has there, if it has that folder.
func (c *container) linkEntries(folder string) error {
	inside := c.root + c.resolve(folder)
	entries, _ := os.ReadDir(inside)
	for _, entry := range entries {
		if err := os.Symlink(path.Join(inside, entry.Name()), path.Join(c.sysroot, folder, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

// inside returns the container's own name for a file that gdb has named. c may be nil.
func (c *container) inside(name string) string {
	if c == nil {
		return name
	}
	return strings.TrimPrefix(name, c.sysroot)
}

// close removes the temporary folder, and nothing that its links lead to. c may be nil.
func (c *container) close() {
	if c != nil && c.remove != nil {
		c.remove()
	}
}

// Reach returns the path by which this machine opens a file of the process's.
func (d *Debugger) Reach(name string) string {
	if c := d.container.Load(); c != nil && path.IsAbs(name) {
		return c.root + c.resolve(name)
	}
	return name
}

// useContainer has gdb read the files of a container, and returns gdb's name for a program there.
func (d *Debugger) useContainer(c *container, program string) (string, error) {
	name, err := c.offer(program)
	if err != nil {
		c.close()
		return "", err
	}
	d.container.Swap(c).close()
	d.libraries.container = c
	d.libraries.own(nil, program)
	_, err = d.send("%s", cli("set sysroot "+c.sysroot))
	return name, err
}
