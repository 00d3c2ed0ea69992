package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
)

// shellOf runs scripts on a host, and takes any exit code but 0 for an error.
func shellOf(w *resourcemgr.JobHost) transfer.Shell {
	return func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
		code, stderr, err := w.Run(ctx, script, stdin, stdout)
		if err == nil && code != 0 {
			kind := fault.Conflict
			if strings.Contains(stderr, "No space left") || strings.Contains(stderr, "quota") {
				kind = fault.Limit
			}
			err = fault.New(kind, "on %s: %s", w.Where(), cmp.Or(strings.TrimSpace(stderr), fmt.Sprint("exit code ", code)))
		}
		return err
	}
}

// receive has fetch fill a folder beside to, so that what is cut short never shows there.
func receive(to string, fetch func(folder string) error) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	arriving, err := os.MkdirTemp(filepath.Dir(to), ".arriving")
	if err != nil {
		return err
	}
	defer os.RemoveAll(arriving)
	if err := fetch(arriving); err != nil {
		return err
	}
	return keep(arriving, to)
}

// keep moves what has arrived into place. An earlier copy loses nothing, since the host may have been cleaned since.
func keep(arrived, to string) error {
	if err := os.Rename(arrived, to); !errors.Is(err, fs.ErrExist) {
		return err
	}
	entries, err := os.ReadDir(arrived)
	for _, entry := range entries {
		move := os.Rename
		if entry.IsDir() {
			move = keep
		}
		err = cmp.Or(err, move(filepath.Join(arrived, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return err
}
