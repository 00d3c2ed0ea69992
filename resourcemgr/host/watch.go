//go:build unix

package host

import (
	"context"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Watch polls, because files come from other machines by NFS, which inotify does not see.
func (l *local) Watch(ctx context.Context, folder string, _ func() bool, take func(names []string)) error {
	const quickest, slowest = 4 * time.Millisecond, 100 * time.Millisecond
	for pause := quickest; ; pause = min(pause*3/2, slowest) {
		childEnded := children.next()
		names, err := l.takeFiles(ctx, folder)
		if err != nil {
			return err
		}
		if len(names) > 0 {
			take(names)
			pause = quickest
		}
		select {
		case <-ctx.Done():
			return nil
		case <-childEnded:
		case <-time.After(pause):
		}
	}
}

// takeFiles removes the files in a folder, and returns the names of those that no other process removed first.
func (l *local) takeFiles(ctx context.Context, folder string) ([]string, error) {
	names, err := l.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	var taken []string
	for _, name := range names {
		if strings.HasPrefix(name, ".") {
			continue
		}
		if err := syscall.Unlink(filepath.Join(folder, name)); err == nil {
			taken = append(taken, name)
		}
	}
	return taken, nil
}
