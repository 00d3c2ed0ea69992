//go:build linux

package fault

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// disk is a file system in memory that can be filled.
type disk struct {
	t    *testing.T
	path string
}

// mountDisk must come before the hosts that are to see the disk.
func mountDisk(t *testing.T, path string) *disk {
	require.NoError(t, os.MkdirAll(path, 0o700))
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "mode=700", "tmpfs", path).CombinedOutput(); err != nil {
		st.Missing(t, "a file system cannot be mounted: %s", output)
	}
	t.Cleanup(func() { _ = exec.Command("umount", "-l", path).Run() })
	return &disk{t: t, path: path}
}

func (d *disk) fault(name string) faultKind {
	return faultKind{name: name, inject: d.fill, heal: d.free, lasts: 4 * time.Second, isAfterUpgrade: true}
}

func (d *disk) resize(size string) error {
	return syscall.Mount("", d.path, "", syscall.MS_REMOUNT, "size="+size)
}

// fill shrinks the disk to a little more than it holds, and uses up the rest.
func (d *disk) fill() {
	const spare = 16 << 20
	var status syscall.Statfs_t
	require.NoError(d.t, syscall.Statfs(d.path, &status))
	used := (status.Blocks - status.Bfree) * uint64(status.Bsize)
	require.NoError(d.t, d.resize(strconv.FormatUint(used+spare, 10)))
	require.ErrorIs(d.t, os.WriteFile(filepath.Join(d.path, ".filler"), make([]byte, 2*spare), 0o600), syscall.ENOSPC)
}

func (d *disk) free() {
	require.NoError(d.t, d.resize("50%"))
	require.NoError(d.t, os.RemoveAll(filepath.Join(d.path, ".filler")))
}
