package relay

import (
	"io"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

func TestPacketsAreSeenExpandedAndOnlyInterruptsAreDropped(t *testing.T) {
	const before, after = "+$X0,1:\x03#00", "$W0* 1#00%Stop:X0b#00"
	var seen []string
	passed, err := io.ReadAll(&packets{
		from: iotest.OneByteReader(strings.NewReader(before + interrupt + after)),
		see:  func(start string) { seen = append(seen, start) },
	})
	require.NoError(t, err)
	assert.Equal(t, before+after, string(passed))
	assert.Equal(t, []string{"X0,1:\x03", interrupt, "W00001", "X0b"}, seen)
}

func TestAnExitPacketHasGdbsNumbersForSignals(t *testing.T) {
	for packet, want := range map[string]gdb.Exit{
		"W2a;process:ff": {Code: 42},
		"X0b;process:ff": {Signal: int(syscall.SIGSEGV)},
		"X0a;process:ff": {Signal: int(syscall.SIGBUS)},
		"X1e;process:ff": {Signal: int(syscall.SIGUSR1)},
		"X2e;process:ff": {Signal: 34},
	} {
		exit, pid, is := readExit(packet)
		assert.True(t, is, packet)
		assert.Equal(t, want, exit, packet)
		assert.Equal(t, 255, pid, packet)
	}
	_, _, is := readExit("T05thread:1;")
	assert.False(t, is)
}
