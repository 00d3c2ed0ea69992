package gdb_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/shell"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relayplan"
)

// catching returns the options of the built-in definition, with further filters on.
func catching(t *testing.T, filters ...string) gdb.Options {
	t.Helper()
	definition, err := definitions.NewCatalog(nil).Load("gdb")
	require.NoError(t, err)
	c, err := relayplan.Catching(&definition.Relay, definitions.RelayParts{Catch: shell.Words(filters...)})
	require.NoError(t, err)
	// A job gets this from the definition's env.
	return gdb.Options{Catching: c, Commands: []string{"set environment LSAN_OPTIONS detect_leaks=0"}}
}

// loadErrors loads errors.f90 or errors.cpp, built with at most one further option.
func (s *session) loadErrors(source, option, how string) *session {
	s.t.Helper()
	compiler, options := "g++", []string{"-pthread"}
	if filepath.Ext(source) == ".f90" {
		compiler, options = "gfortran", []string{"-fcheck=all", "-fno-backtrace"}
	}
	if option != "" {
		options = append(options, option)
	}
	s.source = source
	return s.load(build(s.t, compiler, "errors/"+source+option, source, options...), how)
}

// raises expects an exception whose frame is on a marked line, and returns its cause and message.
func (s *session) raises(mark string) string {
	s.t.Helper()
	stop := s.stops(gdb.Crashed)
	frame := s.frames()[stop.Frame]
	want := fmt.Sprint(s.source, ":", line(s.t, s.source, mark))
	require.Equal(s.t, want, fmt.Sprint(filepath.Base(frame.File), ":", frame.Line), stop.Text)
	return stop.Cause + " | " + stop.Text
}

func TestAnErrorStopsOnceAtTheUsersLine(t *testing.T) {
	long(t)
	const aboveBound = `^Fortran runtime error \| Index '5' of dimension 1 of array 'cells' above upper bound of 4$`
	for _, test := range []struct {
		source, option, how, want string
		code                      int
	}{
		{"errors.f90", "", "bounds", aboveBound, 2},
		{"errors.f90", "-static", "bounds", aboveBound, 2},
		{"errors.f90", "-fsanitize=address", "bounds", aboveBound, 2},
		{"errors.f90", "", "text", `^ERROR STOP \| ERROR STOP tex$`, 1},
		{"errors.f90", "", "bare", `^ERROR STOP \| ERROR STOP$`, 1},
		{"errors.f90", "", "number", `^ERROR STOP \| ERROR STOP 7$`, 7},
		{"errors.f90", "", "read", `^Fortran runtime error \| Bad integer for item 1 in list input$`, 2},
		{"errors.f90", "", "memory", `^Fortran runtime error \| Error allocating \d+ bytes`, 1},
		{"errors.cpp", "-fsanitize=address", "heap", `^AddressSanitizer \| AddressSanitizer: heap-buffer-overflow `, 1},
		{"errors.cpp", "-fsanitize=undefined", "signed", `^UndefinedBehaviorSanitizer \| signed integer overflow: `, 0},
	} {
		t.Run(test.how+test.option, func(t *testing.T) {
			t.Parallel()
			s := open(t, catching(t)).loadErrors(test.source, test.option, test.how).run()
			require.Regexp(t, test.want, s.raises(test.how))
			s.resume(gdb.Continue).exits(gdb.Exit{Code: test.code})
		})
	}
}

func TestHandledErrorsAndAPlainStopDoNotStop(t *testing.T) {
	long(t)
	t.Parallel()
	s := open(t, catching(t)).loadErrors("errors.f90", "", "handled").run()
	s.exits(gdb.Exit{Code: 3})
	require.Len(t, s.output, 1)
	require.Contains(t, s.output[0], "has handled 200 errors")
	open(t, catching(t)).loadErrors("errors.cpp", "", "throw").run().exits(gdb.Exit{Code: 2})
}

func TestAFilterChangesWhileTheProcessLives(t *testing.T) {
	long(t)
	t.Parallel()
	s := open(t, catching(t)).loadErrors("errors.cpp", "", "throw")
	s.runTo("at")
	require.NoError(t, s.SetFilters(s.ctx, map[string]bool{"throw": true}))
	require.Regexp(t, `^C\+\+ exception \| std::out_of_range: vector::_M_range_check`, s.resume(gdb.Next).raises("at"))
	require.Equal(t, "C++ exception | Diverged", s.resume(gdb.Continue).raises("throw"))

	s = open(t, catching(t, "throw")).loadErrors("errors.cpp", "", "throw")
	s.run().raises("at")
	require.NoError(t, s.SetFilters(s.ctx, map[string]bool{"throw": false}))
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 2})
}

func openTrapping(t *testing.T, once bool) *session {
	t.Helper()
	if runtime.GOARCH != "amd64" {
		t.Skip("the definition sets traps only on x86-64")
	}
	options := catching(t, "fpe")
	options.Once = once
	// Like a call, this writes the registers that an old gdb cannot on some processors.
	return openWith(t, callingGDB(), options)
}

func TestTrapsStopAndLeaveTheResultsAsTheyWere(t *testing.T) {
	long(t)
	t.Parallel()
	for _, how := range []string{"divide", "thread"} {
		s := openTrapping(t, false).loadErrors("errors.cpp", "", how)
		require.Equal(t, "floating-point exception | division by zero", s.run().raises("infinite"))
		require.Contains(t, s.resume(gdb.Continue).raises("undefined"), "invalid operation")
		require.Contains(t, s.resume(gdb.Continue).raises("again"), "division by zero")
		s.resume(gdb.Continue).exits(gdb.Exit{Code: 3})
	}
}

func TestTrapsEndWithTheirFilterOrAfterOnce(t *testing.T) {
	long(t)
	t.Parallel()
	s := openTrapping(t, false).loadErrors("errors.cpp", "", "divide")
	s.run().raises("infinite")
	require.NoError(t, s.SetFilters(s.ctx, map[string]bool{"fpe": false}))
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 3})

	s = openTrapping(t, true).loadErrors("errors.cpp", "", "divide")
	s.run().raises("infinite")
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 3})
}

func TestAProgramsOwnTrapsStayFatal(t *testing.T) {
	long(t)
	t.Parallel()
	s := openTrapping(t, false).loadErrors("errors.f90", "-ffpe-trap=zero", "divide")
	require.Equal(t, "SIGFPE | Arithmetic exception", s.run().raises("divide"))
	s.resume(gdb.Continue).exits(gdb.Exit{Signal: 8})
}

func TestAnAbortIsNamedWithoutACallInTheProgram(t *testing.T) {
	long(t)
	t.Parallel()
	c, err := relayplan.Catching(&definitions.Relay{Aborts: []string{"abort"}}, definitions.RelayParts{})
	require.NoError(t, err)
	options := gdb.Options{Catching: c, Commands: []string{"set may-call-functions off"}}
	stop := open(t, options).load(serial(t), "abort").run().stops(gdb.Crashed)
	require.Equal(t, "the program has called abort", stop.Text)
}
