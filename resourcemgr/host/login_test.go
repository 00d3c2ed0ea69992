package host_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/host/hosttest"
)

// report is what a shell with a talkative profile prints for host.ReportSurroundings.
const report = "Welcome\nA=not a variable\nslipway-limits-follow\numask 0027\nulimit -S -s unlimited\nulimit -S -l \n" +
	"slipway-variables-follow\nA=two\nlines\x00SLIPWAY_PATH=/bin\x00BASH_FUNC_module%%=() { :; }\x00"

func TestReadSurroundingsPassesOverWhatAProfilePrints(t *testing.T) {
	s, found := host.ReadSurroundings(report)
	require.True(t, found)
	assert.Equal(t, "umask 0027\nulimit -S -s unlimited\n", s.Limits)
	assert.Equal(t, host.Environment{"A=two\nlines", "BASH_FUNC_module%%=() { :; }"}, s.Env)
	assert.True(t, s.Env.NeedsBash())
	assert.False(t, s.Env[:1].NeedsBash())

	_, found = host.ReadSurroundings("Welcome\nA=not a variable\n")
	assert.False(t, found)
}

func TestSetUpChoosesTheShell(t *testing.T) {
	for _, test := range []struct {
		named, installed string
		want             []string
	}{
		{"", "bash", []string{"bash", "--noprofile"}},
		{"", "sh", []string{"/bin/sh", "-l"}},
		{"~/bin/zsh", hosttest.Home + "/bin/zsh", []string{hosttest.Home + "/bin/zsh", "-l"}},
		// tcsh allows no other option beside -l.
		{"tcsh", "tcsh", []string{"tcsh", "-c"}},
	} {
		h := hosttest.New(t)
		h.Install(test.installed, hosttest.Prints(report))
		s, err := host.SetUp(t.Context(), h, test.named, "module load gcc")
		require.NoError(t, err)
		assert.Equal(t, "two\nlines", s.Env.Get("A"))
		argv := h.Calls()[0].Argv
		assert.Equal(t, test.want, argv[:2])
		assert.Contains(t, strings.Join(argv, " "), "module load gcc\n")
	}
}

func TestSetUpNamesAShellThatItsProfileHasReplaced(t *testing.T) {
	h := hosttest.New(t)
	h.Install("zsh", func(context.Context, *hosttest.Process) int { return 0 })
	_, err := host.SetUp(t.Context(), h, "zsh", "")
	assert.ErrorContains(t, err, "a start-up file of zsh or the manager's setup ends or replaces that shell")
}

func TestSetUpTellsABadSetupFromABadHost(t *testing.T) {
	h := hosttest.New(t)
	h.Install("bash", func(_ context.Context, p *hosttest.Process) int {
		fmt.Fprintln(p.Stderr, "no module gcc")
		return 1
	})
	_, err := host.SetUp(t.Context(), h, "", "module load gcc")
	assert.True(t, fault.Is(err, fault.Invalid))
	assert.ErrorContains(t, err, "setup failed on forge: no module gcc")

	h.Fail(hosttest.ErrUnreachable, hosttest.Run)
	_, err = host.SetUp(t.Context(), h, "", "module load gcc")
	assert.True(t, fault.Is(err, fault.Unreachable))
}
