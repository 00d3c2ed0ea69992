package hosttest

import (
	"context"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
)

// Conform checks that a host keeps the promises of host.Host. It writes only below
// folder, which the host's user must own.
func Conform(t *testing.T, h host.Host, folder string) {
	if fake, isFake := h.(*Fake); isFake {
		fake.Install("sh", runTwin)
	}
	for i, check := range append(fileChecks, commandChecks...) {
		t.Run(check.name, func(t *testing.T) {
			s := subject{Host: h, t: t, ctx: t.Context(), folder: path.Join(folder, fmt.Sprintf("Zoë's $check %d", i))}
			s.write(host.File{Path: s.folder + "/"})
			check.run(s)
		})
	}
}

type check struct {
	name string
	run  func(s subject)
}

// subject is the host under test, with an empty folder for one check.
type subject struct {
	host.Host
	t      *testing.T
	ctx    context.Context
	folder string
}

func (s subject) path(name string) string { return s.folder + "/" + name }

func (s subject) file(name, text string, mode host.WriteMode) host.File {
	return host.File{Path: s.path(name), Data: []byte(text), Mode: mode}
}

func (s subject) write(files ...host.File) {
	s.t.Helper()
	require.NoError(s.t, s.Write(s.ctx, files...))
}

func (s subject) put(name, text string) {
	s.t.Helper()
	s.write(s.file(name, text, host.Replace))
}

func (s subject) text(name string) string {
	s.t.Helper()
	files, err := s.Read(s.ctx, s.path(name))
	require.NoError(s.t, err)
	return string(files[0].Data)
}

func (s subject) list(name string) []string {
	s.t.Helper()
	names, err := s.List(s.ctx, s.path(name))
	require.NoError(s.t, err)
	return names
}

func (s subject) run(command host.Command) (stdout string, result host.Result) {
	s.t.Helper()
	var output strings.Builder
	result, err := s.Run(s.ctx, command, &output)
	require.NoError(s.t, err)
	return output.String(), result
}

// shell runs a script in the check's folder. It skips the check on the fake, which
// has no links, pipes or permissions.
func (s subject) shell(script string) string {
	s.t.Helper()
	if _, isFake := s.Host.(*Fake); isFake {
		s.t.Skip("the fake has only plain files and folders")
	}
	command := probe(script)
	command.Dirs = []string{s.folder}
	stdout, result := s.run(command)
	require.Zero(s.t, result.ExitCode, result.Stderr)
	return stdout
}

func (s subject) refused(err error, kind fault.Kind) {
	s.t.Helper()
	if assert.Error(s.t, err) {
		assert.Equal(s.t, kind, fault.Of(err).Kind, err.Error())
	}
}

// watch returns the names that the host takes from a folder, until the check ends.
func (s subject) watch(name string) <-chan string {
	names := make(chan string, 100)
	ended := make(chan error, 1)
	go func() {
		defer close(names)
		ended <- s.Watch(s.ctx, s.path(name), func() bool { return true }, func(taken []string) {
			for _, name := range taken {
				names <- name
			}
		})
	}()
	s.t.Cleanup(func() { assert.NoError(s.t, <-ended) })
	return names
}
