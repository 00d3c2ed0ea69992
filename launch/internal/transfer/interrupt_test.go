//go:build unix

package transfer

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"slipway/definitions/fault"
	"slipway/launch/activity"
)

func TestACutUploadChangesNothing(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		old := files{"a": "old", "gone": ""}
		old.write(t, s.here)
		s.sync()
		remove(t, s.here, "gone")
		files{"a": strings.Repeat("new", 300)}.write(t, s.here)
		// The archive has seven blocks before the member that says it is complete.
		lengths := []int{1000, 7 * 512}
		if !testing.Short() {
			lengths = append(lengths, 0, 100, 512, 3*512, 5*512, 6*512+20)
		}
		for _, length := range lengths {
			_, err := s.interceptUpload(func(archive []byte) []byte { return archive[:length] }).try()
			require.Error(t, err, length)
			require.Equal(t, old, read(t, s.there))
		}
		assert.Equal(t, Summary{Files: 1, Bytes: 900, Removed: 1}, s.sync())
	})
}

func TestAKilledInstallIsRepaired(t *testing.T) {
	skipIfShort(t, "makes many syncs")
	// The first mv is the manifest's, and there is one for each folder.
	for fatal := 1; fatal <= 3; fatal++ {
		s := newFixture(t)
		files{"a/changed": "old", "b/changed": "old", "gone": ""}.write(t, s.here)
		s.sync()
		remove(t, s.here, "gone")
		files{"a/changed": "new", "a/added": "", "b/changed": "new", "b/added": ""}.write(t, s.here)

		killed, count := *s, t.TempDir()+"/count"
		killed.run = func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
			mv := fmt.Sprintf(`mv() {
				echo >>%[1]s
				if [ $(wc -l <%[1]s) = %d ]; then kill -9 $$; else command mv "$@"; fi
			}`, count, fatal)
			return s.run(ctx, mv+"\n"+script, stdin, stdout)
		}
		_, err := killed.try()
		require.ErrorContains(t, err, "killed")

		remove(t, s.here, "a/added")
		assert.Empty(t, s.sync().Warnings)
		assert.Equal(t, read(t, s.here), read(t, s.there))
	}
}

func TestTheHostChangesDuringTheUpload(t *testing.T) {
	s, outside := newFixture(t), t.TempDir()
	files{"d/a": "old", "gone": ""}.write(t, s.here)
	s.sync()
	remove(t, s.here, "gone")
	files{"d/a": "new"}.write(t, s.here)
	for _, change := range []files{{"gone": "precious"}, {"d": "-> " + outside}} {
		_, err := s.interceptUpload(func(archive []byte) []byte {
			remove(t, s.there, "d")
			change.write(t, s.there)
			return archive
		}).try()
		assert.True(t, fault.Is(err, fault.Conflict), err)
	}
	assert.Equal(t, "precious", read(t, s.there)["gone"])
	assert.Empty(t, read(t, outside))
}

func TestSimultaneousSyncsTakeTurns(t *testing.T) {
	s := newFixture(t)
	files{"a": "1", "d/b": "2"}.write(t, s.here)
	var group errgroup.Group
	var summaries [4]Summary
	for i := range summaries {
		twin := *s
		group.Go(func() (err error) {
			summaries[i], err = twin.try()
			return err
		})
	}
	require.NoError(t, group.Wait())
	assert.ElementsMatch(t, []Summary{{Files: 2, Bytes: 2}, {}, {}, {}}, summaries)
}

func TestProgressAndCancellation(t *testing.T) {
	const size = 4 << 20
	s, back := newFixture(t), t.TempDir()
	require.NoError(t, os.WriteFile(s.here+"/big", make([]byte, size), 0o644))
	for _, transfer := range []func(context.Context, activity.Progress) error{
		func(ctx context.Context, progress activity.Progress) error {
			_, err := Sync(ctx, s.run, Source{From: s.here}, Target{Folder: s.there, Manifests: s.manifests}, progress)
			return err
		},
		func(ctx context.Context, progress activity.Progress) error {
			_, _, err := Fetch(ctx, s.run, FetchOptions{From: s.there, Paths: []string{"big"}, To: back}, progress)
			return err
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		assert.ErrorIs(t, transfer(ctx, func(activity.Activity) { cancel() }), context.Canceled)
		assert.Empty(t, read(t, back))

		var reports []int64
		require.NoError(t, transfer(t.Context(), func(a activity.Activity) {
			assert.EqualValues(t, size, a.Copying.Total)
			reports = append(reports, a.Copying.Done)
		}))
		assert.Less(t, reports[0], int64(size))
		assert.EqualValues(t, size, reports[len(reports)-1])
	}
}
