package prune_test

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/jobscript"
)

// test is simtest.Test on a host whose sh stands in for the two scripts of package inventory, which has its own tests.
func test(t *testing.T, body func(*testing.T, *simtest.World)) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Host.Install("sh", func(ctx context.Context, p *hosttest.Process) int {
			firstLine, _, _ := strings.Cut(p.Argv[2], "\n")
			args := strings.Fields(strings.TrimPrefix(firstLine, "set -- "))
			l := lister{ctx, p.Disk}
			var words []string
			if len(args) == 1 {
				words = l.folder(args[0])
			} else {
				lately, _ := time.ParseDuration(args[1] + "m")
				words = l.directory(args[0], lately)
			}
			for _, word := range words {
				fmt.Fprint(p.Stdout, word, "\x00")
			}
			return 0
		})
		body(t, w)
	})
}

type lister struct {
	ctx  context.Context
	disk *hosttest.Disk
}

func (l lister) names(folder string) []string {
	names, _ := l.disk.List(l.ctx, folder)
	return names
}

// stat returns the time of a plain file. The fake host refuses to read a folder.
func (l lister) stat(name string) (modified time.Time, isFolder bool) {
	files, err := l.disk.Read(l.ctx, name)
	if err != nil {
		return time.Time{}, true
	}
	return files[0].Modified, false
}

func (l lister) folder(name string) []string {
	if _, isFolder := l.stat(name); isFolder {
		return append([]string{"folder"}, l.names(name)...)
	}
	if l.disk.Exists(name) {
		return []string{"other"}
	}
	return nil
}

func (l lister) directory(directory string, lately time.Duration) []string {
	var all, folders, recent []string
	for _, top := range []string{jobscript.Jobs, jobscript.Files, jobscript.Relays, jobscript.Inbox} {
		for _, name := range l.names(path.Join(directory, top)) {
			item := path.Join(top, name)
			all = append(all, item)
			if _, isFolder := l.stat(path.Join(directory, item)); isFolder {
				folders = append(folders, item)
			}
			for _, within := range l.names(path.Join(directory, item)) {
				all = append(all, path.Join(item, within))
			}
		}
	}
	for _, item := range all {
		if modified, _ := l.stat(path.Join(directory, item)); time.Since(modified) < lately {
			recent = append(recent, item)
		}
	}
	end := []string{"/"}
	return slices.Concat(all, end, folders, end, recent, end)
}
