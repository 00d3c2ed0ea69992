//go:build linux

package ssh

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

func TestAnArraysLogsComeWholeAndInOrder(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	const code = `printf '%s\377\n' "$SLIPWAY_TASK"; case $SLIPWAY_TASK in 3) seq 300000 ;; 4) echo four >&2 ;; esac`
	id := l.Submit(remotetest.Shell(code, st.M{"array": "1-5"})).ID
	require.Equal(t, "completed", l.Wait(id).State)
	var numbers strings.Builder
	for n := range 300_000 {
		fmt.Fprintln(&numbers, n+1)
	}
	logs := l.Run("logs", id)
	assert.True(t, logs.Stdout == "1\xff\n2\xff\n3\xff\n"+numbers.String()+"4\xff\n5\xff\n", "the output differs")
	assert.Equal(t, "four\n", logs.Stderr)

	above := l.Submit(remotetest.Shell(`echo "$SLIPWAY_TASK"`, st.M{"array": "1-3", "stdout": "logs/../outputs/"})).ID
	require.Equal(t, "completed", l.Wait(above).State)
	assert.Equal(t, "1\n2\n3\n", l.Run("logs", above).Stdout)
}
