package gdb_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

func (s *session) list(in gdb.Container, start, count int) map[string]gdb.Variable {
	s.t.Helper()
	variables, err := s.Variables(s.ctx, in, start, count)
	require.NoError(s.t, err)
	byName := map[string]gdb.Variable{}
	for _, v := range variables {
		byName[v.Name] = v
	}
	return byName
}

func (s *session) parts(v gdb.Variable) map[string]gdb.Variable {
	s.t.Helper()
	require.NotZero(s.t, v.Handle, "%+v", v)
	return s.list(gdb.Container{Handle: v.Handle}, 0, 0)
}

func (s *session) assign(in gdb.Container, name, value string) {
	s.t.Helper()
	v, err := s.Assign(s.ctx, in, name, value)
	require.NoError(s.t, err)
	require.Equal(s.t, value, v.Value)
}

func TestValuesOfC(t *testing.T) {
	s := launch(t, "values")
	s.runTo("values")
	locals := s.list(gdb.Container{Scope: gdb.Locals}, 0, 0)
	for name, want := range map[string]string{
		"argument": "3", "counter": "2", "counter #2": "1", "word": `"größe"`, "grid": "{{1, 2, 3}, {4, 5, 6}}",
	} {
		assert.Equal(t, want, locals[name].Value, name)
	}
	assert.Contains(t, locals["latin"].Value, `"caf\351 noir"`)
	assert.Zero(t, locals["null"].Handle)
	assert.Equal(t, "4", s.parts(locals["to"])["whole"].Value)
	element := s.parts(s.parts(locals["to"])["y"])["[1]"]
	assert.Equal(t, "3.5", element.Value)
	assert.Equal(t, "3.5", s.value(element.Expression))

	globals := s.list(gdb.Container{Scope: gdb.Globals}, 0, 0)
	assert.Equal(t, "7", globals["counter"].Value)
	huge := s.parts(globals["huge"])["*huge"]
	assert.Equal(t, 100_000_000, huge.Indexed)
	assert.Equal(t, "9", s.list(gdb.Container{Handle: huge.Handle}, 99_999_998, 50)["[99999999]"].Value)
	assert.True(t, strings.HasPrefix(s.value("*huge"), "{0"))
	assert.NotEmpty(t, s.list(gdb.Container{Scope: gdb.Registers}, 0, 0))

	s.assign(gdb.Container{Scope: gdb.Locals}, "argument", "10")
	s.assign(gdb.Container{Handle: locals["p"].Handle}, "x", "20")
	s.assign(gdb.Container{Handle: s.parts(locals["grid"])["[1]"].Handle}, "[2]", "30")
	assert.Equal(t, "20", s.parts(locals["to"])["x"].Value)
	_, err := s.Assign(s.ctx, gdb.Container{Scope: gdb.Locals}, "counter #2", "5")
	assert.Error(t, err)
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 61})
}

func TestValuesOfCPlusPlus(t *testing.T) {
	long(t)
	t.Parallel()
	s := open(t, gdb.Options{}).load(build(t, "g++", "cpp/serial", "serial.cpp"))
	s.source = "serial.cpp"
	s.runTo("values")
	locals := s.list(gdb.Container{Scope: gdb.Locals}, 0, 0)
	cell := s.parts(locals["cell"])
	assert.Equal(t, "2.5", cell["mass"].Value)
	assert.Equal(t, "1", s.parts(cell["Base"])["id"].Value)
	assert.Equal(t, "2.5", s.parts(locals["base"])["mass"].Value)
	if printers, _ := s.Console(s.ctx, gdb.Place{}, "info pretty-printer"); !strings.Contains(printers, "libstdc++") {
		t.Skip("this gdb has no pretty printers for libstdc++")
	}
	assert.Equal(t, `"größe"`, cell["label"].Value)
	assert.Zero(t, cell["label"].Handle)
	assert.Equal(t, "std::vector of length 3, capacity 3 = {1, 2, 3}", s.value("numbers"))
	assert.Equal(t, 3, locals["numbers"].Indexed)
	assert.Equal(t, "2.5", s.parts(s.parts(locals["cells"])["[1]"])["mass"].Value)
	assert.Equal(t, "122 'z'", s.list(gdb.Container{Handle: locals["large"].Handle}, 99_999_999, 1)["[99999999]"].Value)
	assert.Equal(t, "36", s.parts(locals["ages"])[`["ada"]`].Value)
	assert.Equal(t, "7", s.list(gdb.Container{Handle: locals["ages"].Handle}, 1, 1)[`["bob"]`].Value)
	assert.Contains(t, s.list(gdb.Container{Handle: locals["garbage"].Handle}, 0, 3)["[0]"].Value, "annot")
	s.assign(gdb.Container{Handle: locals["numbers"].Handle}, "[1]", "20")
	s.assign(gdb.Container{Handle: locals["ages"].Handle}, `["bob"]`, "8")
	s.resume(gdb.Next).stops(gdb.Stepped)
	_, err := s.Variables(s.ctx, gdb.Container{Handle: locals["ages"].Handle}, 0, 0)
	assert.ErrorContains(t, err, "before the process went on")
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 28})
}

func TestValuesOfFortran(t *testing.T) {
	long(t)
	t.Parallel()
	s := open(t, gdb.Options{}).load(build(t, "gfortran", "fortran/serial", "serial.f90"))
	s.source = "serial.f90"
	s.breakAt(s.at(1, "total"))
	require.NoError(t, s.Run(s.ctx, true))
	s.event()
	s.stops(gdb.AtEntry)
	require.NotEqual(t, "main", s.frames()[0].Function)
	s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "total")
	assert.Equal(t, "2", s.parts(s.list(gdb.Container{Scope: gdb.Locals}, 0, 0)["a"])["(3,5)"].Value)
	// Before version 9 gdb cannot list the variables of a module.
	if _, err := s.Console(s.ctx, gdb.Place{}, "help info module"); err == nil {
		assert.Equal(t, "7", s.parts(s.list(gdb.Container{Scope: gdb.Globals}, 0, 0)["grid"])["cells"].Value)
	}
	require.NoError(t, s.Set(s.ctx, "cells", "8"))
	assert.Equal(t, "9", s.value("cells = cells + 1"))

	locals := s.list(gdb.Container{Place: gdb.Place{Frame: 1}, Scope: gdb.Locals}, 0, 0)
	assert.Equal(t, "1", s.parts(locals["v"])["(-2)"].Value)
	assert.Equal(t, "4", s.parts(locals["m"])["(2,1)"].Value)
	assert.Equal(t, 15, locals["field"].Indexed)
	assert.Equal(t, "<not allocated>", locals["unused"].Value)
	assert.Equal(t, "'hello'", locals["word"].Value)
	assert.Equal(t, "2.5", s.parts(s.parts(s.parts(locals["points"])["(2)"])["xy"])["(2)"].Value)
	assert.Equal(t, "9", s.list(gdb.Container{Handle: locals["large"].Handle}, 99_999_999, 1)["(100000000)"].Value)
	s.assign(gdb.Container{Handle: locals["field"].Handle}, "(4,5)", "1.5")
	s.assign(gdb.Container{Handle: locals["p"].Handle}, "id", "4")

	s.breakAt(s.at(2, "last"))
	s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "last")
	e := s.resume(gdb.Next).event()
	for ; e.Stopped != nil; e = s.resume(gdb.Next).event() {
		require.NotEqual(t, "main", s.frames()[0].Function)
	}
	require.Equal(t, &gdb.Exit{}, e.Exited)
}

func TestHoverHasNoEffects(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	s.runTo("print")
	for _, expression := range []string{"counter++", "counter = 1", "square(2)", "nothing", "1\n-gdb-exit", ""} {
		_, err := s.Evaluate(s.ctx, gdb.Place{}, expression, false)
		assert.Error(t, err, expression)
	}
	assert.Equal(t, "12", s.value("counter"))
	assert.Equal(t, "13", s.value("++counter"))
	assert.Equal(t, "-13", s.value("-counter"))
}

func TestACallThatAnOldGDBCannotFinishHarmsNothing(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	s.runTo("print")
	if answer, err := s.Evaluate(s.ctx, gdb.Place{}, "twice(1)", true); err != nil && hasAMX() {
		assert.ErrorContains(t, err, "may have run, but this gdb is too old")
	} else if assert.NoError(t, err) {
		assert.Equal(t, "2", answer.Value)
	}
	assert.Len(t, s.frames(), 1)
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 60})
}

func TestCalls(t *testing.T) {
	long(t)
	t.Parallel()
	s := openWith(t, callingGDB(), gdb.Options{Rank: 3}).load(serial(t), "loop")
	s.runTo("print")
	s.breakAt(s.at(2, "square"), s.at(3, "twice"))
	assert.Equal(t, "9", s.value("square(3)"))
	made, err := s.Evaluate(s.ctx, gdb.Place{}, "make_point()", true)
	require.NoError(t, err)
	assert.Equal(t, "14", s.parts(made)["x"].Value)
	assert.Equal(t, "14", s.value("counter"))
	_, err = s.Evaluate(s.ctx, gdb.Place{}, "crash()", true)
	assert.ErrorContains(t, err, "SIGSEGV")

	ctx, cancel := context.WithCancel(s.ctx)
	failed := make(chan error)
	go func() {
		_, err := s.Evaluate(ctx, gdb.Place{}, "block()", true)
		failed <- err
	}()
	s.blocked()
	cancel()
	assert.ErrorIs(t, <-failed, context.Canceled)
	assert.Len(t, s.frames(), 1)
	s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "twice")
	_, err = s.Evaluate(s.ctx, gdb.Place{}, "(void)exit(9)", true)
	assert.ErrorContains(t, err, "ended")
	s.exits(gdb.Exit{Code: 9})
}

func TestConsole(t *testing.T) {
	s := launch(t, "loop")
	s.runTo("loop")
	assert.Equal(t, "$1 = 3\n", s.console("p $rank"))
	assert.Contains(t, s.console("bt"), "main")
	for _, command := range []string{"define x", "quit", "nonsense"} {
		_, err := s.Console(s.ctx, gdb.Place{}, command)
		assert.Error(t, err, command)
	}
	s.console(`eval "def%cne x", 'i'`)
	s.console("step")
	require.True(t, s.event().Running)
	s.stopsAt(gdb.Stepped, "square")
	s.console("delete")
	s.console("advance twice")
	require.True(t, s.event().Running)
	s.stops(gdb.Stepped)
	require.False(t, s.placed[0].Verified)
	s.console("tbreak twice")
	require.Empty(t, s.resume(gdb.Continue).stops(gdb.AtBreakpoint).Hit)
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 60})
}
