package filelock

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// A lease is a folder that has one file, which is named after its holder. A process takes it by renaming such a folder
// into its place, which fails unless that place is free or an empty folder. The lease of a dead holder is broken by
// removing that holder's file. No other holder's file has that name, so two processes may break it at once.
//
// Whether a holder on this machine lives is known exactly. One on another machine lives while it writes to its file.
const (
	heartbeat = 5 * time.Second
	// lapse is how long another machine's holder may be silent.
	lapse = time.Minute
)

func (f *Folder) leases() string { return filepath.Join(f.path, "leases") }

func (f *Folder) leasePath(name string) string {
	return filepath.Join(f.leases(), url.QueryEscape(name))
}

// lease is one that this process has taken.
type lease struct {
	file string
	stop context.CancelFunc
}

func takeLease(ctx context.Context, path string) (*lease, error) {
	holder := newHolderName()
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if clearLease(path) {
			taken, err := tryLease(path, holder)
			if err != nil {
				return nil, err
			}
			if taken {
				return keepLease(filepath.Join(path, holder)), nil
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// tryLease reports false if another process came first.
func tryLease(path, holder string) (taken bool, err error) {
	draft := filepath.Join(filepath.Dir(path), "."+rand.Text())
	if err := os.Mkdir(draft, 0o700); err != nil {
		return false, err
	}
	defer os.RemoveAll(draft)
	err = os.WriteFile(filepath.Join(draft, holder), nil, 0o600)
	if err == nil {
		err = os.Rename(draft, path)
	}
	// NFS may report a failure for a rename that it has sent twice.
	if _, errStat := os.Lstat(filepath.Join(path, holder)); errStat == nil {
		return true, nil
	}
	// A sweep removes a draft that it finds empty.
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return false, err
}

func keepLease(file string) *lease {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(heartbeat):
				beat(file)
			}
		}
	}()
	return &lease{file: file, stop: stop}
}

// beat writes to a holder's file, if that is still there. Unlike a change of its times, a write goes by the file
// server's clock.
func beat(path string) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer file.Close()
	_, _ = file.WriteString("\n")
	_ = file.Sync()
}

func (l *lease) stands() bool {
	_, err := modified(l.file)
	return !errors.Is(err, fs.ErrNotExist)
}

func (l *lease) release() {
	l.stop()
	_ = os.Remove(l.file)
	// This fails if the next holder is there already.
	_ = os.Remove(filepath.Dir(l.file))
}

func isLeased(path string) bool {
	holders, _ := os.ReadDir(path)
	for _, holder := range holders {
		if lives(filepath.Join(path, holder.Name())) {
			return true
		}
	}
	return false
}

// clearLease removes a lease, unless its holder lives.
func clearLease(path string) (cleared bool) {
	holders, _ := os.ReadDir(path)
	for _, holder := range holders {
		file := filepath.Join(path, holder.Name())
		if lives(file) {
			return false
		}
		_ = os.Remove(file)
	}
	_ = os.Remove(path)
	return true
}

// sweepLeases removes what killed processes have left.
func sweepLeases(folder string) {
	leases, _ := os.ReadDir(folder)
	for _, lease := range leases {
		if lease.IsDir() {
			clearLease(filepath.Join(folder, lease.Name()))
		}
	}
}

// lives reports whether the holder of a file does. One of which nothing can be learnt is taken to.
func lives(file string) bool {
	if alive, known := livesHere(filepath.Base(file)); known {
		return alive
	}
	last, err := modified(file)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	if time.Since(last) < lapse {
		return true
	}
	now, err := serverTime(filepath.Dir(filepath.Dir(file)))
	return err != nil || now.Sub(last) < lapse
}

// modified opens the file, since that makes NFS ask the server, and stat does not.
func modified(path string) (time.Time, error) {
	file, err := os.Open(path)
	if err != nil {
		return time.Time{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// serverTime returns the present by the clock of a folder's file server, which may be behind this machine's.
func serverTime(folder string) (time.Time, error) {
	clock := filepath.Join(folder, ".clock")
	if err := os.WriteFile(clock, []byte("\n"), 0o600); err != nil {
		return time.Time{}, err
	}
	return modified(clock)
}
