package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/check"
	"slipway/launch/internal/launchtest"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

func statuses(report check.Report) map[string]string {
	byName := map[string]string{}
	for _, result := range report.Checks {
		byName[result.Name] = string(result.Status)
	}
	return byName
}

func TestChecksThatPassLeaveNoJob(t *testing.T) {
	e := launchtest.New(t)
	only := []string{"RUN", "exitCode", "text", "rejected", "cancel", "hold", "array", "script", "interactive"}
	report, err := e.Checker.Run(t.Context(), check.Options{Name: "local", Only: only}, func(string) {})
	require.NoError(t, err)
	require.True(t, report.OK, report)
	assert.Len(t, report.Checks, len(only))
	assert.Equal(t, check.OK, statuses(report)["hold"])
	assert.Equal(t, check.Unsupported, statuses(report)["rejected"])

	listing, err := e.RM.Jobs.List(t.Context(), resourcemgr.Filter{})
	require.NoError(t, err)
	assert.Empty(t, listing.Jobs)
}

func TestIfTheFirstJobFailsItIsKeptAndNoOtherIsSent(t *testing.T) {
	e := launchtest.New(t)
	options := check.Options{Name: "local", Modules: []string{"no-such-module"}, Only: []string{"run", "text"}}
	report, err := e.Checker.Run(t.Context(), options, func(string) {})
	require.NoError(t, err)
	assert.False(t, report.OK)
	assert.Equal(t, map[string]string{"run": check.Failed, "text": check.Skipped}, statuses(report))
	require.Len(t, report.Checks[0].Jobs, 1)
	assert.Equal(t, lifecycle.Failed, e.Wait(report.Checks[0].Jobs[0]).State)

	options.Skip = []string{"nothing"}
	_, err = e.Checker.Run(t.Context(), options, func(string) {})
	assert.Equal(t, []string{"skip"}, launchtest.Keys(err))
}
