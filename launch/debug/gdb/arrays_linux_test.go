package gdb_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

// withEachGDB runs a test on a program with the system's gdb and with a new one, which differ much in Fortran.
func withEachGDB(t *testing.T, compiler, source string, test func(*testing.T, *session)) {
	t.Helper()
	long(t)
	t.Parallel()
	newer := cmp.Or(os.Getenv("SLIPWAY_TEST_NEW_GDB"), "the gdb of SLIPWAY_TEST_NEW_GDB")
	for name, program := range map[string]string{"system": "gdb", "new": newer} {
		t.Run(name, func(t *testing.T) {
			s := openWith(t, program, gdb.Options{}).load(build(t, compiler, source+"/program", source))
			s.source = source
			test(t, s)
		})
	}
}

// hovers checks the values of expressions, or the ends of their errors.
func (s *session) hovers(want map[string]string) {
	s.t.Helper()
	for expression, value := range want {
		v, err := s.Evaluate(s.ctx, gdb.Place{}, expression, false)
		if reason, fails := strings.CutPrefix(value, "error: "); fails {
			assert.ErrorContains(s.t, err, reason, expression)
		} else if assert.NoError(s.t, err, expression) {
			assert.Equal(s.t, value, v.Value, expression)
		}
	}
}

func (s *session) sumsUp(want map[string]gdb.Statistics) {
	s.t.Helper()
	for expression, statistics := range want {
		got, err := s.Statistics(s.ctx, gdb.Place{}, expression)
		if assert.NoError(s.t, err, expression) {
			assert.InDelta(s.t, statistics.Mean, got.Mean, 1e-9*max(statistics.Max, 1), expression)
			got.Mean = statistics.Mean
			assert.Equal(s.t, statistics, got, expression)
		}
	}
}

func (s *session) cannotSumUp(reasons map[string]string) {
	s.t.Helper()
	for expression, reason := range reasons {
		_, err := s.Statistics(s.ctx, gdb.Place{}, expression)
		assert.ErrorContains(s.t, err, reason, expression)
	}
}

func TestReferencesSlicesAndStatisticsOfCPlusPlus(t *testing.T) {
	withEachGDB(t, "g++", "arrays.cpp", func(t *testing.T, s *session) {
		s.runTo("solve")
		locals := s.list(gdb.Container{Scope: gdb.Locals}, 0, 0)
		assert.Equal(t, "0.5", locals["dt"].Value)
		assert.Equal(t, "{kind = 112 'p', mass = 2.5}", locals["first"].Value)
		assert.True(t, locals["dt"].Argument)
		assert.False(t, locals["grid"].Argument)
		s.hovers(map[string]string{
			"dt":                  "0.5",
			"first":               "{kind = 112 'p', mass = 2.5}",
			"mesh":                "{cells = 7, field = {1.5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, ...}}",
			"u[4:7]":              "{2, -1, 2}",
			"u[n ? 5 : 0]":        "-1",
			"v[1:10:4]":           "{2, -1, 2}",
			"v[n-2:]":             "{2, 2}",
			"grid[1][:2]":         "{4, -5}",
			"particles[1:3].mass": "{2, 6}",
			"u[3:3]":              "{}",
			"u[3:]":               "error: needs an end",
			"v[0:n+1]":            "error: go from 0 to 999999",
			"v[0:9:0]":            "error: step",
			"u[0:middle(u)]":      "error: cannot call",
			"dt[0:2]":             "error: cannot subscript",
		})
		slice, err := s.Evaluate(s.ctx, gdb.Place{}, "particles[1:3].mass", false)
		require.NoError(t, err)
		s.assign(gdb.Container{Handle: slice.Handle}, "[2]", "9")
		assert.Equal(t, "9", s.parts(slice)["[2]"].Value)

		whole := gdb.Statistics{
			Count: 1_000_000, NaNs: 2, Infinite: 1, Min: -1, Max: 2, Mean: 2 - 3/999_997.0,
			MinAt: "[5]", MaxAt: "[0]", NaNAt: "[700000]",
		}
		want := map[string]gdb.Statistics{
			"v":                 whole,
			"u[0:n]":            whole,
			"u[700000:700001]":  {Count: 1, NaNs: 1, NaNAt: "[700000]"},
			"grid":              {Count: 6, Min: -5, Max: 6, Mean: 11 / 6.0, MinAt: "[1][1]", MaxAt: "[1][2]"},
			"bytes":             {Count: 2, Min: 100, Max: 200, Mean: 150, MinAt: "[1]", MaxAt: "[0]"},
			"counts":            {Count: 3, Min: 2, Max: 1e10, Mean: 3333333335, MinAt: "[1]", MaxAt: "[0]"},
			"waves":             {Count: 2, Min: 1, Max: 5, Mean: 3, MinAt: "[1]", MaxAt: "[0]", Magnitudes: true},
			"particles[:].mass": {Count: 3, Min: 1, Max: 9, Mean: 4, MinAt: "[0]", MaxAt: "[2]"},
			"mesh.field":        {Count: 200_000, Max: 1.5, Mean: 1.5 / 200_000, MinAt: "[1]", MaxAt: "[0]"},
			"dt":                {Count: 1, Min: 0.5, Max: 0.5, Mean: 0.5},
			"none":              {},
		}
		s.sumsUp(want)
		s.cannotSumUp(map[string]string{
			"u":               "give a range",
			"particles":       "particles[0] is not a number",
			"wide":            "more than double precision",
			"u[0:4000000000]": "where the process has no memory",
			"middle(u)":       "would call a function",
			"n + 1":           "not in memory",
			"n = 0":           "name an array",
			"nothing":         "No symbol",
		})

		core := filepath.Join(t.TempDir(), "core")
		s.console("gcore " + core)
		dead := open(t, gdb.Options{})
		_, err = dead.OpenCore(dead.ctx, build(t, "g++", "arrays.cpp/program", "arrays.cpp"), core)
		require.NoError(t, err)
		dead.sumsUp(map[string]gdb.Statistics{"grid": want["grid"], "mesh.field": want["mesh.field"]})
	})
}

func TestModulesAndDerivedTypesOfFortran(t *testing.T) {
	withEachGDB(t, "gfortran", "modules.f90", func(t *testing.T, s *session) {
		s.breakAt(s.at(1, "call"), s.at(2, "relax"), s.at(3, "renamed"), s.at(4, "unrelated"))
		s.run().stopsAt(gdb.AtBreakpoint, "call")
		s.hovers(map[string]string{
			"step + Cells":                      "18",
			"title":                             "'shock   '",
			"gravity":                           "9.5",
			"rank":                              "5",
			"size(u) + size":                    "15",
			"rank.eq.5.and.cells.gt.1.d0":       ".TRUE.",
			"text":                              `'it\'s'`,
			"text(1:2)":                         "'it'",
			"names(2)":                          "'top '",
			"corner * 2":                        "24",
			"*corner":                           "12",
			"associated(corner)":                ".TRUE.",
			"row":                               "(2, 6, 10)",
			"never":                             "<not allocated>",
			"tiles(2)%density(-1,400)":          "2",
			"tiles(1)%name":                     "'water'",
			"tiles(1)%next%rank":                "2",
			"tiles(tiles(1)%next%rank)%halo(2)": "4",
			"tiles(:)%rank":                     "(1, 2)",
			"u(1:2,cells-5)":                    "(6, 7)",
			"u(:3:3,:mesh::cells-5)":            "(1, 4, 5, 8)",
			"u(0:4,1)":                          "error: go from 0 to 3",
			"u(:)":                              "error: takes 2 subscripts",
			"tiles(1)%nothing":                  "error: no member named nothing",
		})
		assert.Contains(t, s.value("tiles(1)%field"), "1, 1, ...), name = 'water', halo = (1, 2))")
		assert.Contains(t, s.value("tiles"), "name = 'water', halo = (2, 4)), rank = 2")
		assert.Equal(t, "6", s.value("rank = rank + 1"))

		locals := s.list(gdb.Container{Scope: gdb.Locals}, 0, 0)
		assert.Equal(t, "6", locals["rank"].Value)
		assert.Equal(t, `'it\'s'`, locals["text"].Value)
		assert.Regexp(t, `^\(+1, .*\.\.\.\)$`, locals["large"].Value)
		assert.NotContains(t, locals, ".text")
		modules := s.list(gdb.Container{Scope: gdb.Globals}, 0, 0)
		assert.Equal(t, "99", s.parts(modules["solver"])["cells"].Value)
		mesh := s.parts(modules["mesh"])
		assert.Equal(t, "0.25", mesh["time"].Value)
		assert.Equal(t, "<not associated>", mesh["nowhere"].Value)
		second := s.parts(s.parts(s.parts(mesh["tiles"])["(1)"])["next"])
		assert.Equal(t, "<not allocated or associated>", mesh["words"].Value)
		assert.Equal(t, "<not allocated or associated>", second["notes"].Value)
		field := s.parts(second["field"])
		assert.Len(t, field, 3)
		assert.Equal(t, "'water'", s.value(field["name"].Expression))
		assert.Equal(t, 402*400, field["density"].Indexed)
		s.assign(gdb.Container{Handle: field["density"].Handle}, "(0,7)", "-4")
		s.assign(gdb.Container{Handle: modules["mesh"].Handle}, "corner", "13")

		s.sumsUp(map[string]gdb.Statistics{
			"u": {Count: 12, NaNs: 1, Min: 1, Max: 13, Mean: 68 / 11.0, MinAt: "(0,1)", MaxAt: "(3,3)", NaNAt: "(2,3)"},
			"tiles(2)%density(0:9,:)": {
				Count: 4000, Min: -4, Max: 2, Mean: 2 - 6/4000.0, MinAt: "(0,7)", MaxAt: "(0,1)",
			},
			"large":         {Count: 1e6, Min: -3, Max: 1, Mean: 1 - 4e-6, MinAt: "(7,8,9)", MaxAt: "(1,1,1)"},
			"row":           {Count: 3, Min: 2, Max: 10, Mean: 6, MinAt: "(1)", MaxAt: "(3)"},
			"tiles(:)%rank": {Count: 2, Min: 1, Max: 2, Mean: 1.5, MinAt: "(1)", MaxAt: "(2)"},
			"u(2:1,:)":      {},
		})
		s.cannotSumUp(map[string]string{"never": "not allocated", "never(1:2)": "not allocated", "names": "not a number"})

		s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "relax")
		s.hovers(map[string]string{
			"cells": "99", "time": "0.25", "label": `'it\'s'`, "any%halo": "(1, 2)", "c(0:1)": "(4, 5)",
			"b": "<unknown size>", "b(1,2)": "error: lacks the extents",
		})
		locals = s.list(gdb.Container{Scope: gdb.Locals}, 0, 0)
		assert.Len(t, locals, 7)
		assert.Equal(t, "<not present>", locals["absent"].Value)
		assert.Equal(t, "'water'", s.parts(s.parts(locals["any"])["field"])["name"].Value)
		s.sumsUp(map[string]gdb.Statistics{"a": {Count: 6, Min: 2, Max: 13, Mean: 43 / 6.0, MinAt: "(1,1)", MaxAt: "(2,3)"}})

		s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "renamed")
		s.hovers(map[string]string{"count": "7"})
		s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "unrelated")
		s.hovers(map[string]string{"cells": "error: write mesh::cells or solver::cells", "solver::cells": "99"})
	})
}

func TestConditionsAndWatchpointsKnowTheVariablesOfFortran(t *testing.T) {
	withEachGDB(t, "gfortran", "modules.f90", func(t *testing.T, s *session) {
		when := func(id int, mark, condition string) gdb.Breakpoint {
			b := s.at(id, mark)
			b.Condition = condition
			return b
		}
		logging := s.at(4, "unrelated")
		logging.Printf = `"step %d\n", step`
		s.breakAt(
			when(1, "call", "rank == 5.and.step == 11 .and. size(u) == 12"),
			when(2, "relax", "cells == 7"),
			gdb.Breakpoint{ID: 3, Function: "renamed", Condition: "Time < 1"},
			logging,
		)
		s.run().stopsAt(gdb.AtBreakpoint, "call")
		_, err := s.DescribeData(s.ctx, gdb.Container{}, "tiles(2)%rank")
		require.NoError(t, err)
		assert.Equal(t, []int{3}, s.resume(gdb.Continue).stops(gdb.AtBreakpoint).Hit)
		s.resume(gdb.Continue).exits(gdb.Exit{})
		assert.Equal(t, []string{"step 11\n"}, s.output)
	})
}

func TestArgumentsOfFortranAreRightOrNotShown(t *testing.T) {
	withEachGDB(t, "gfortran", "arguments.f90", func(t *testing.T, s *session) {
		last := s.at(5, "last")
		last.Condition = "held(held(2)%rank - 1)%Rank == 3 .and. any % size == 1"
		s.breakAt(s.at(1, "call"), gdb.Breakpoint{ID: 2, Function: "take", Skip: 1}, last)
		s.run().stopsAt(gdb.AtBreakpoint, "call")
		s.hovers(map[string]string{
			"turned(2,1)":        "11",
			"turned(1,2) + 1":    "5",
			"turned(2:3,2)":      "(5, 6)",
			"turned(1,3)":        "error: go from 1 to 2",
			"size(turned(:,1))":  "error: cannot be an operand",
			"last_first(:)%rank": "(3, 2, 1)",
			"words":              "('abc', 'def', 'ghi', 'jkl')",
			"words(0,2)":         "'ghi'",
			"words(1,:)":         "('def', 'jkl')",
			"none":               "()",
		})
		s.sumsUp(map[string]gdb.Statistics{
			"turned": {Count: 6, Min: 4, Max: 12, Mean: 8, MinAt: "(1,2)", MaxAt: "(3,1)"},
		})
		assert.Equal(t, "20", s.value("turned(1,1) = 20"))
		assert.Equal(t, "20", s.value("u(1,4)"))

		// The stack still holds the bounds of the first call.
		assert.Equal(t, []int{2}, s.resume(gdb.Continue).stops(gdb.AtBreakpoint).Hit)
		const unready = "error: not known until the procedure's first statement"
		s.hovers(map[string]string{
			"a": unready, "a(1,1)": unready, "work": unready, "prefix": unready,
			"lo": "-2", "kept": "(7, 8)", "back": "(3, 2, 1)",
		})
		s.cannotSumUp(map[string]string{"a": "not known until"})
		assert.Contains(t, s.list(gdb.Container{Scope: gdb.Locals}, 0, 0)["a"].Value, "not known until")
		s.breakAt(s.at(3, "declaration"), s.at(4, "first"), last)
		s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "declaration")
		s.hovers(map[string]string{"work": unready})
		s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "first")
		s.hovers(map[string]string{"a(-2,2)": "7", "size(work)": "3", "prefix": "'he'"})

		s.breakAt(last)
		s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "last")
		s.hovers(map[string]string{
			"back(1)":            "3",
			"b(2,2)":             "4",
			"b(:,3)":             "(5, 6)",
			"names":              "('one  ', 'two  ', 'three')",
			"names(3)":           "'three'",
			"pair":               "('one  ', 'two  ')",
			"pair(2)":            "'two  '",
			"held(2)%notes":      "('ab', 'cd')",
			"any":                "(base = (size = 1), power = 2.5, rank = 3)",
			"any%size":           "1",
			"held(2)%item%power": "2.5",
			"held(1)%item":       "error: not allocated",
			"loose":              "error: whose type the debug information lacks",
		})
		locals := s.list(gdb.Container{Scope: gdb.Locals}, 0, 0)
		assert.Equal(t, "('one  ', 'two  ')", locals["pair"].Value)
		assert.Equal(t, "'two  '", s.parts(locals["names"])["(2)"].Value)

		for _, command := range []string{
			"ptype names", "whatis words", "ptype held", "ptype/o held(2)", "ptype holder", "ptype take", "whatis take",
			"info variables words", "info module variables", "info functions take",
		} {
			assert.NotEmpty(t, s.console(command), command)
		}
		for _, command := range []string{"output/d Pair", "info args"} {
			// A newer gdb has no trouble with these.
			if _, err := s.Console(s.ctx, gdb.Place{}, command); err != nil {
				assert.ErrorContains(t, err, "would crash on pair")
			}
		}
		assert.Contains(t, s.console("ptype base"), "integer(kind=4) :: size")

		s.breakAt(s.at(6, "continued"), s.at(7, "fill"))
		s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "continued")
		s.hovers(map[string]string{"a": unready})
		s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "fill")
		s.hovers(map[string]string{"a(6)": "8"})
	})
}
