package fetch_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/activity"
	"slipway/launch/fetch"
	"slipway/launch/internal/launchtest"
)

func TestPathsStartWhereTheJobRanAndKnowItsVariables(t *testing.T) {
	e := launchtest.New(t)
	e.Write("work/out/other.txt", "")
	job := e.Run(`program = 'sh'
args = ['-c', 'echo result >"out/$CASE.$SLIPWAY_JOB_ID.h5"']
cwd = '${PLACE}'
env.CASE = 'wing'
env.PLACE = ` + strconv.Quote(filepath.Join(e.Dir, "work")))
	to := filepath.Join(e.Dir, "results")
	request := fetch.Request{ID: job.ID, Paths: []string{"out/${CASE}.${SLIPWAY_JOB_ID}.*"}, To: to}
	result, err := e.Fetcher.Fetch(t.Context(), request, activity.Ignore)
	require.NoError(t, err)
	name := "out/wing." + job.ID + ".h5"
	assert.Equal(t, []string{filepath.Join(to, name)}, result.Files)
	assert.Equal(t, "result\n", e.Read("results/"+name))
}

func TestAFetchFollowsADefinitionThatMovesTheProgram(t *testing.T) {
	e := launchtest.New(t)
	e.AddDefinition("moving", "extends = 'local'\n[script]\ncwd = '{{path \"${RUN_IN}\"}}'")
	e.AddManager("moving", "definition = 'moving'")
	e.Write("elsewhere/result", "there")
	for name, format := range map[string]string{"setup": "setup = 'export RUN_IN=%s'", "env": "env.RUN_IN = '%s'"} {
		job := e.Run("manager = 'moving'\nprogram = 'true'\n" + fmt.Sprintf(format, e.Dir+"/elsewhere"))
		request := fetch.Request{ID: job.ID, Paths: []string{"result"}, To: filepath.Join(e.Dir, name)}
		_, err := e.Fetcher.Fetch(t.Context(), request, activity.Ignore)
		require.NoError(t, err)
		assert.Equal(t, "there", e.Read(name+"/result"))
	}
}

func TestAStrictFetchReplacesNothingUnasked(t *testing.T) {
	e := launchtest.New(t)
	for _, name := range []string{"same", "changed-there", "changed-here"} {
		e.Write("work/"+name, "first")
	}
	job := e.Run("program = 'true'\ncwd = 'work'")
	request := fetch.Request{ID: job.ID, Paths: []string{"."}, To: filepath.Join(e.Dir, "here"), Strict: true}
	for range 2 {
		_, err := e.Fetcher.Fetch(t.Context(), request, activity.Ignore)
		require.NoError(t, err)
	}
	e.Write("work/changed-there", "the job's")
	e.Write("here/changed-here", "the user's")
	_, err := e.Fetcher.Fetch(t.Context(), request, activity.Ignore)
	require.ErrorContains(t, err, `its own version of "changed-here", "changed-there", which`)
	assert.Equal(t, "first", e.Read("here/changed-there"))

	request.Overwrite = true
	_, err = e.Fetcher.Fetch(t.Context(), request, activity.Ignore)
	require.NoError(t, err)
	assert.Equal(t, []string{"first", "the job's"}, []string{e.Read("here/changed-here"), e.Read("here/changed-there")})
}

func TestAFetchNeedsPathsAndAFolder(t *testing.T) {
	_, err := (&fetch.Fetcher{}).Fetch(t.Context(), fetch.Request{ID: "j"}, activity.Ignore)
	assert.Equal(t, []string{"paths", "to"}, launchtest.Keys(err))
}
