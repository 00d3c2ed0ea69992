package transfer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"slipway/launch/activity"
	"slipway/resourcemgr/filelock"
)

// pairKey identifies a source folder on this machine together with a destination. It names their manifest and lock.
func pairKey(root, to string) string {
	hostname, _ := os.Hostname()
	machine, _ := os.ReadFile("/etc/machine-id")
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", hostname, machine, root, to))
	return fmt.Sprintf("%x", sum[:12])
}

// lock makes syncs of one pair of folders take turns. They all start on this machine, where
// a lock ends with its process; one on the host would outlive a dropped link.
// Without it, a sync that overlaps another may fail, but harms nothing.
func lock(ctx context.Context, key, purpose string, progress activity.Progress) (unlock func(), err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	folder := filepath.Join(cache, "slipway", "sync")
	_ = os.MkdirAll(folder, 0o700)
	unlock, err = filelock.In(folder).Turn(ctx, key, purpose, progress.WaitFor)
	if err != nil {
		return func() {}, ctx.Err()
	}
	return unlock, nil
}

// realPath resolves the links in a local path whose end may not exist yet.
func realPath(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err == nil {
		return resolved
	}
	if above := filepath.Dir(name); above != name {
		return filepath.Join(realPath(above), filepath.Base(name))
	}
	return name
}
