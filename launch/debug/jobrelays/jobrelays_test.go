package jobrelays_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/jobrelays"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/findings"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/launchtest"
	"slipway/launch/internal/render"
	"slipway/launch/rankset"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

func TestARankIsHeldUntilItsRelayHasLetGo(t *testing.T) {
	e := launchtest.New(t)
	submitted := e.Submit("program = 'true'\nhold = true")
	job, err := jobinfo.Read(t.Context(), e.RM.Jobs, submitted.ID, nil)
	require.NoError(t, err)
	connector := jobrelays.Connector{Renderer: render.Renderer{Catalog: e.Catalog}, Hosts: e.RM.Hosts}
	held := func() rankset.Set {
		ranks, err := connector.Held(t.Context(), job)
		require.NoError(t, err)
		return ranks
	}
	assert.Nil(t, held(), "the job has no debugger")

	job.Debug, job.Ranks, job.Description.Debug = string(relay.Session), 4, map[string]any{}
	job.Found.Protocol = "slipway relay 3"
	folder := filepath.Join(job.Directory, jobscript.StacksFolder)
	require.NoError(t, os.MkdirAll(folder, 0o700))
	for _, name := range []string{relay.OnFree + ".0", relay.OnExit + ".2", relay.OnCrash + ".3", relay.OnExit + ".new"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}
	assert.Equal(t, rankset.Below(4), held(), "the records of a job that waits are from an earlier attempt")
	job.State = lifecycle.Running
	assert.Equal(t, rankset.Of(1, 3), held(), "the relays of an earlier version have files of their own")

	job.Found.Protocol = relay.Protocol
	// The file is too large to be read with its holes.
	for rank, line := range []string{"0 start", "1 start free", "2 start crash", "3 start exit"} {
		require.NoError(t, jobscript.WriteSlot(filepath.Join(folder, relay.MarksFile), int64(rank)<<20, line))
	}
	assert.Equal(t, rankset.Of(0, 2), held())
}

func TestTheRelayOfAnotherVersionIsRefused(t *testing.T) {
	job := &jobinfo.Job{Found: findings.Findings{Protocol: "unheard of"}}
	_, err := (&jobrelays.Connector{}).OpenHub(t.Context(), job, nil, nil)
	assert.ErrorContains(t, err, "another version of Slipway")
}
