//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

// The definition is one that a user wrote, whose status says nothing but the id and the state.
func TestASchedulerWithoutTagsUsesAnIDAgain(t *testing.T) {
	p := newCancelPuppet(t)
	p.Write("submit", `id=$(($(wc -l <"$2/queue") + 1)); echo "$id queued -" >>"$2/queue"; echo "job $id"`)
	launch := st.Shell("true", M{"manager": "p"})
	earlier, neverRan := p.Submit(launch), p.Submit(launch)
	p.Close()
	p.Write("queue", "")
	p.Define("puppet", strings.Replace(p.Read("../config/slipway/definitions/puppet.toml"), "100ms", "1h", 1))
	p.Client = p.Serve()
	later := p.Submit(launch)
	require.Equal(t, earlier.NativeID, later.NativeID)

	p.Do("job/cancel", M{"id": earlier.ID})
	assert.Equal(t, "cancelled", p.Wait(earlier.ID).End())
	assert.Equal(t, "1 queued -\n", p.Read("queue"))

	p.Close()
	p.Write("queue", "1 queued -\n2 completed -\n")
	p.Define("puppet", strings.Replace(p.Read("../config/slipway/definitions/puppet.toml"), `"1h"`, `"100ms"`, 1))
	p.Client = p.Serve()
	assert.Equal(t, "lost", p.Wait(neverRan.ID).State)
	assert.Equal(t, "queued", p.Do("job/get", M{"id": later.ID}).State)
}

func TestNoCommandIsSentWhileItsJobCannotBeIdentified(t *testing.T) {
	p := newCancelPuppet(t)
	p.Do("job/submit", once)
	p.Write("status", "echo down >&2; exit 1")
	assert.Contains(t, p.Fail("unreachable", "job/cancel", M{"id": "a"}).Message, "the cancel is on record")
	p.Close()
	assert.NotContains(t, p.Read("queue"), "cancelled")

	p.Write("status", `cat "$1/queue"`)
	p.Client = p.Serve()
	assert.Equal(t, "cancelled", p.Wait("a").End())
	assert.Contains(t, p.Read("queue"), "1 cancelled")
}

// A scheduler that answers from a cache may not list the job yet.
func TestAJobThatIsNotListedIsCancelled(t *testing.T) {
	p := newCancelPuppet(t)
	p.Do("job/submit", once)
	p.Close()
	p.Define("cancels", p.Read("../config/slipway/definitions/cancels.toml")+"\ngrace = '1h'")
	p.Write("status", "")
	p.Client = p.Serve()
	p.Do("job/cancel", M{"id": "a"})
	assert.Contains(t, p.Read("queue"), "1 cancelled")
}

// A site's parsers need not know of the fields that identify a job.
func TestASiteKeepsItsOwnSlurmParsers(t *testing.T) {
	t.Parallel()
	c := st.NewHome(t).Serve()
	c.Define("site", `
extends = "slurm"
parsers.status.columns = ["jobId", "parent", "tasks", "nativeState", "reason", "status", "nodes", "owner", "workDir", "stdout", "stderr", "name"]
parsers.submit.pattern = 'job (?P<nativeId>\d+)'
parsers.history.columns = ["id", "words", "status", "nodes", "name"]
`)
	for command, row := range map[string]string{
		"status":  "7\t7\tN/A\tCOMPLETED\tNone\t0\tn1\tada\t/w\t/w/out\t/w/out\twave\n",
		"history": "7|COMPLETED|0:0|n1|wave\n",
	} {
		records := st.Call[struct{ Records []M }](c, "definition/parse", M{"name": "site", "command": command, "stdout": row}).Records
		require.Len(t, records, 1)
		assert.Equal(t, []any{"7", "completed", "wave", nil}, []any{records[0]["nativeId"], records[0]["state"], records[0]["name"], records[0]["foreign"]})
	}
}

// Otherwise a user who runs one short command after another would keep the job from ever being lost.
func TestAnExitDuringTheHistoryQueryKeepsTheGracePeriodRunning(t *testing.T) {
	p := newPuppet(t)
	p.Write("history", "")
	p.Define("remembers", fmt.Sprintf("extends = 'puppet'\ngrace = '1h'\ncommands.history = { argv = ['sh', '%s'], parser = 'queue' }", p.Path("history")))
	p.Do("manager/add", M{"name": "p", "definition": "remembers", "pollInterval": "50ms", "replace": true})
	p.Do("job/submit", once)
	p.Write("queue", "")
	isMissing := func() bool {
		files, err := filepath.Glob(p.Path("../state/slipway/live/*.a"))
		require.NoError(t, err)
		require.Len(t, files, 1)
		states, err := os.ReadFile(files[0])
		require.NoError(t, err)
		lines := strings.Split(strings.TrimSpace(string(states)), "\n")
		return strings.Contains(lines[len(lines)-1], `"missing"`)
	}
	st.Until(t, "the job to be missed", isMissing)

	p.Write("history", p.pauses())
	p.until("paused")
	p.Close()
	assert.True(t, isMissing())
}
