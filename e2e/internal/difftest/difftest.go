// Package difftest holds Slipway to a scheduler's own submit command. It submits a batch script with that command, with
// slipway submit --script, and as a launch from slipway import. All three jobs must have the same record in the
// scheduler, leave the same files, and end in the same way.
//
// It knows no scheduler. Each has a folder in testdata/scripts, with its commands and its cases: see docs/testing.md.
package difftest

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	st "slipway/e2e/internal/slipwaytest"
)

var (
	casesFolder = flag.String("scripts.folder", st.Repository("testdata/scripts"), "has a folder for each scheduler")
	casesAtOnce = flag.Int("scripts.parallel", 4, "how many cases run at once, each with three jobs")
	isStrict    = flag.Bool("scripts.strict", true, "fail a case that the scheduler itself does not run as expected")
	showResults = flag.Bool("scripts.show", false, "log all that the scheduler's own job has left")
)

// manager is the name under which Slipway knows the scheduler.
const manager = "compared"

// Compare runs a scheduler's cases as the subtests CASE/script and CASE/import. The user of home must have the
// scheduler's commands in PATH. managerFlags are further flags of slipway managers add.
func Compare(t *testing.T, home *st.Home, schedulerName string, managerFlags ...string) {
	folder := filepath.Join(*casesFolder, schedulerName)
	scheduler, err := readScheduler(folder)
	require.NoError(t, err)
	user := &user{home: home, scheduler: scheduler}
	require.NoError(t, os.WriteFile(user.probePath(), probe, 0o644))
	require.NoError(t, os.Chmod(user.probePath(), 0o644))
	add := []string{"managers", "add", manager, "--definition", scheduler.Definition, "--poll-interval", "1s"}
	added := home.Run(slices.Concat(add, managerFlags)...)
	require.Zero(t, added.Code, added.Stderr)

	// The cases mostly wait, so more of them run at once than -parallel allows.
	var running errgroup.Group
	running.SetLimit(*casesAtOnce)
	for _, c := range Cases(t, schedulerName) {
		running.Go(func() error {
			t.Run(c.Name, func(t *testing.T) { compareWays(t, user, c) })
			return nil
		})
	}
	require.NoError(t, running.Wait())
}

// Cases returns a scheduler's cases.
func Cases(t testing.TB, schedulerName string) []Case {
	cases, err := readCases(filepath.Join(*casesFolder, schedulerName))
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	return cases
}

func compareWays(t *testing.T, u *user, c Case) {
	own := sync.OnceValues(func() (result, error) { return u.run(t.Context(), c, native) })
	var ways sync.WaitGroup
	for _, w := range []way{script, imported} {
		ways.Go(func() {
			t.Run(string(w), func(t *testing.T) {
				got, err := u.run(t.Context(), c, w)
				require.NoError(t, err)
				want, err := own()
				require.NoError(t, err)
				if found := differences(want, got, slices.Concat(u.scheduler.Ignore, c.ignore)); len(found) > 0 {
					t.Errorf("- in %s\n+ in %s\n%s", want.folder, got.folder, strings.Join(found, "\n"))
				}
			})
		})
	}
	defer ways.Wait()

	// A case that does not do what its author meant would pass, and show nothing.
	want, err := own()
	require.NoError(t, err)
	text := strings.Join(want.lines(mask{folder: want.folder}), "\n")
	if *showResults {
		t.Log(text)
	}
	if !*isStrict {
		return
	}
	assert.Equal(t, c.refused, want.refused, "whether the scheduler refuses the script: %s", want.said)
	for _, pattern := range c.expect {
		assert.Regexp(t, pattern, text+"\n"+want.said, "the scheduler's own job")
	}
}
