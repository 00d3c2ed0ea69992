package gdb_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

func TestConditionSkipAndLog(t *testing.T) {
	s := launch(t, "loop")
	skip, log, condition := s.at(1, "square"), s.at(2, "square"), s.at(3, "loop")
	skip.Skip, log.Log, condition.Condition = 2, "n={n} {nothing} {", "i == $rank + 1"
	s.breakAt(log, skip)
	require.Equal(t, []int{1}, s.run().stops(gdb.AtBreakpoint).Hit)
	require.Equal(t, "2", s.value("n"))
	require.Len(t, s.output, 3)
	require.Equal(t, `n=0 <No symbol "nothing" in current context.> {`, s.output[0])
	s.breakAt(condition, skip)
	s.resume(gdb.Continue).stops(gdb.AtBreakpoint)
	require.Equal(t, "3", s.value("n"))
	require.Equal(t, []int{3}, s.resume(gdb.Continue).stops(gdb.AtBreakpoint).Hit)
	require.Equal(t, "4", s.value("i"))
}

func TestBadBreakpointsHarmNoOther(t *testing.T) {
	s := launch(t, "loop")
	past, condition, injected := s.at(2, "loop"), s.at(3, "loop"), s.at(4, "loop")
	past.Line, condition.Condition, injected.Condition = 9999, "nothing > 1", "i\"\n-gdb-exit\n"
	placed := s.breakAt(s.at(1, "print"), past, condition, injected,
		gdb.Breakpoint{ID: 5, Files: []string{"/no/such \"file\\\n-gdb-exit\n.c"}, Line: 3},
		gdb.Breakpoint{ID: 6, Function: "nothing\n-gdb-exit"},
		gdb.Breakpoint{ID: 7, Address: 8},
		gdb.Breakpoint{ID: 8},
	)
	require.True(t, placed[0].Verified)
	for _, p := range placed[1:] {
		require.False(t, p.Verified, p.ID)
		require.NotEmpty(t, p.Message)
	}
	require.Contains(t, placed[1].Message, "9999")
	s.run().stopsAt(gdb.AtBreakpoint, "print")
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 60})
	require.Empty(t, s.placed)
}

func TestConditionThatFails(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	b := s.at(1, "print")
	b.Condition = "*(int *)0"
	s.breakAt(b)
	require.Contains(t, s.run().stops(gdb.AtBreakpoint).Text, "Cannot access memory")
}

func TestFileIsFoundByItsEnd(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	placed := s.breakAt(
		gdb.Breakpoint{ID: 1, Files: []string{"/one/serial.c", "/other/debug/serial.c"}, Line: line(t, "serial.c", "print")},
		gdb.Breakpoint{ID: 2, Files: []string{"/one/libtwice.c"}, Line: line(t, "libtwice.c", "body")},
	)
	require.Equal(t, filepath.Join(sources, "serial.c"), placed[0].File)
	require.False(t, placed[1].Verified)
	s.run().stopsAt(gdb.AtBreakpoint, "print")
	require.Equal(t, []gdb.Placed{
		{ID: 2, Verified: true, File: filepath.Join(sources, "libtwice.c"), Line: line(t, "libtwice.c", "body")},
	}, s.placed)
	require.Equal(t, []int{2}, s.resume(gdb.Continue).stops(gdb.AtBreakpoint).Hit)
}

func TestConditionInALibraryWaitsForThatLibrary(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	placed := s.breakAt(
		gdb.Breakpoint{ID: 1, Function: "twice", Condition: "n > 0"},
		gdb.Breakpoint{ID: 2, Function: "square", Condition: "absent > 0"},
	)
	require.False(t, placed[0].Failed, placed[0].Message)
	require.True(t, placed[1].Failed)
	require.Equal(t, []int{1}, s.run().stops(gdb.AtBreakpoint).Hit)
}

func TestLibraryIsLoadedOnlyForNeed(t *testing.T) {
	long(t)
	t.Parallel()
	plugin := build(t, "gcc", "elsewhere/plugin.so", "plugin.c", "-shared", "-fPIC")
	for _, b := range []gdb.Breakpoint{
		{ID: 1, Function: "plugin_entry"},
		{ID: 1, Files: []string{filepath.Join(sources, "plugin.c")}, Line: line(t, "plugin.c", "body")},
	} {
		s := open(t, gdb.Options{}).load(serial(t), "plugin", plugin)
		s.breakAt(b)
		top := s.run().stops(gdb.AtBreakpoint).Top.Frames[0]
		require.Equal(t, plugin, top.Library)
		require.False(t, top.Own)
	}
	s := open(t, catching(t)).load(serial(t), "plugin", plugin)
	s.runTo("enter")
	require.Regexp(t, ` No +\S*plugin.so`, s.console("info sharedlibrary"))
	require.Equal(t, "2", s.value("plugin_entry != 0 ? 2 : 0"))
}

func TestDisassembleAndBreakAtAddress(t *testing.T) {
	s := launch(t, "loop")
	pc := s.runTo("print").Top.Frames[0].Address
	around, err := s.Disassemble(s.ctx, pc, -50, 60)
	require.NoError(t, err)
	require.Len(t, around, 60)
	require.Equal(t, pc, around[50].Address)
	require.Equal(t, "main", around[50].Symbol)
	require.Equal(t, line(t, s.source, "print"), around[50].Line)
	for _, window := range [][2]int{{-50, 5}, {3, 5}, {0, 0}} {
		some, err := s.Disassemble(s.ctx, pc, window[0], window[1])
		require.NoError(t, err)
		require.Equal(t, fmt.Sprint(around[50+window[0]:][:window[1]]), fmt.Sprint(some))
	}
	nowhere, err := s.Disassemble(s.ctx, 16, -2, 4)
	require.NoError(t, err)
	require.Equal(t, []gdb.Instruction{{Address: 14}, {Address: 15}, {Address: 16}, {Address: 17}}, nowhere)

	require.True(t, s.breakAt(gdb.Breakpoint{ID: 2, Address: around[52].Address})[0].Verified)
	require.Equal(t, around[52].Address, s.resume(gdb.Continue).stops(gdb.AtBreakpoint).Top.Frames[0].Address)
}
