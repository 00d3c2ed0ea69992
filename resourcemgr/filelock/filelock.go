// Package filelock has the locks by which processes share a folder, on one machine or on several.
//
// A lock is an flock, which ends with its process. Many clusters have none: Lustre without -o flock answers ENOSYS,
// and NFS without a lock daemon ENOLCK. Others have one that holds only within each machine. There a lock is a lease,
// which needs nothing but rename and unlink. The first process that needs leases makes the folder for them, and from
// then on all processes take them, also those whose flock works.
package filelock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Folder is a folder with files to lock. Their names are relative to it.
type Folder struct {
	path string
	// refusal stands in for the answer of a file system without flock, in tests.
	refusal error
	// flockIsLocal is whether other machines cannot see an flock here.
	flockIsLocal func() bool
	sweep        sync.Once
}

// In returns the locks in a folder, which must exist by the time that they are used.
func In(path string) *Folder {
	return &Folder{path: path, flockIsLocal: sync.OnceValue(func() bool { return hasLocalFlock(path) })}
}

// Lock is a lock that this process holds. It is for one goroutine at a time.
type Lock struct {
	folder *Folder
	name   string
	file   *flock.Flock
	lease  *lease
}

// Lock waits for a lock, until ctx ends.
func (f *Folder) Lock(ctx context.Context, name string) (*Lock, error) {
	l := &Lock{folder: f, name: name, file: f.file(name)}
	err := l.takeFlock(ctx)
	if lacksFlock(err) || (err == nil && f.flockIsLocal()) {
		err = os.MkdirAll(f.leases(), 0o700)
	}
	if err == nil {
		err = l.Renew(ctx)
	}
	if err == nil {
		return l, nil
	}
	l.Unlock()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, fmt.Errorf("cannot lock %s: %w", l.file.Path(), err)
}

// file opens for writing, since NFS grants an exclusive lock only then.
func (f *Folder) file(name string) *flock.Flock {
	return flock.New(filepath.Join(f.path, name), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o600))
}

func (l *Lock) takeFlock(ctx context.Context) error {
	switch {
	case l.folder.refusal != nil:
		return l.folder.refusal
	case ctx.Done() == nil:
		return l.file.Lock()
	}
	_, err := l.file.TryLockContext(ctx, 10*time.Millisecond)
	return err
}

// lacksFlock reports whether an error is that of a file system without flock. ErrUnsupported is ENOSYS or EOPNOTSUPP.
func lacksFlock(err error) bool {
	// Cray's DVS passes on the kernel's own ENOTSUPP, which programs were never meant to see.
	const kernelNotSupported = syscall.Errno(524)
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK) || errors.Is(err, kernelNotSupported)
}

// Renew takes the lock's lease, if the folder has leases and the lock has none. That is so for a lock that has been
// held since before the folder had them, or that was lost.
func (l *Lock) Renew(ctx context.Context) error {
	if l.lease != nil && l.lease.stands() {
		return nil
	}
	if _, err := os.Lstat(l.folder.leases()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	l.folder.sweep.Do(func() { sweepLeases(l.folder.leases()) })
	taken, err := takeLease(ctx, l.folder.leasePath(l.name))
	if err != nil {
		return err
	}
	if l.lease != nil {
		l.lease.release()
	}
	l.lease = taken
	return nil
}

// Lost reports whether another machine has taken the lock away, because this process stood still for long.
func (l *Lock) Lost() bool { return l.lease != nil && !l.lease.stands() }

// Unlock gives the lock up.
func (l *Lock) Unlock() {
	if l.lease != nil {
		l.lease.release()
	}
	_ = l.file.Close()
}

// Held reports whether a process holds a lock. Do not ask about one that this process holds: NFS has one flock for
// each process, which the question would release.
func (f *Folder) Held(name string) bool {
	if isLeased(f.leasePath(name)) {
		return true
	}
	probe := f.file(name)
	if _, err := os.Stat(probe.Path()); err != nil || f.refusal != nil {
		return false
	}
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && err == nil
}
