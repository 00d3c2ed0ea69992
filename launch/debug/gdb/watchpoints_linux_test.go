package gdb_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

// watching returns a breakpoint for changes of an expression of the innermost frame.
func (s *session) watching(id int, expression string) gdb.Breakpoint {
	s.t.Helper()
	data, err := s.DescribeData(s.ctx, gdb.Container{}, expression)
	require.NoError(s.t, err)
	return gdb.Breakpoint{ID: id, Data: data, Access: gdb.Write}
}

func (s *session) continuesTo(use string, hit ...int) {
	s.t.Helper()
	stop := s.resume(gdb.Continue).stops(gdb.AtData)
	require.Equal(s.t, use, stop.Text)
	require.Equal(s.t, hit, stop.Hit)
}

func TestDataStopsWithItsOldAndNewValue(t *testing.T) {
	s := launch(t, "loop")
	s.runTo("loop")
	counter, sum := s.watching(2, "counter"), s.watching(3, "sum")
	assert.True(t, counter.Data.Static)
	assert.True(t, sum.Data.Local)
	require.True(t, s.breakAt(counter)[0].Verified)
	s.continuesTo("counter changed from 7 to 8", 2)

	// The rank is in a deeper call now than that of sum.
	counter.Condition, sum.Skip = "counter == 11", 1
	s.breakAt(counter, sum)
	s.continuesTo("sum changed from 1 to 5", 3)
	s.continuesTo("counter changed from 10 to 11", 2)

	counter.Condition, counter.Access = "", gdb.Read
	s.breakAt(counter)
	s.continuesTo("counter was read, and is 11", 2)
	s.breakAt()
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 60})
}

func TestAnOlderBreakpointOnTheNextLineHidesNoWatchOfTheConsole(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	s.runTo("loop")
	logs := s.at(2, "square")
	logs.Line, logs.Log = logs.Line+1, "{counter}"
	s.breakAt(logs)
	s.console("watch counter")
	s.console("ignore $bpnum 2")
	s.continuesTo("counter has changed")
	assert.Equal(t, []string{"8", "9", "10"}, s.output)
}

func TestAnOlderBreakpointOnTheNextLineHidesNoChange(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	s.runTo("print")
	logs := s.at(2, "return")
	logs.Log = "returning"
	s.breakAt(logs, s.watching(3, "sum"))
	s.continuesTo("sum changed from 30 to 60", 3)
	assert.Equal(t, []string{"returning"}, s.output)
}

func TestDataIsFoundAgainInAnotherProcess(t *testing.T) {
	long(t)
	first := launch(t, "loop")
	first.runTo("loop")
	counter, sum := first.watching(2, "counter"), first.watching(3, "sum")

	s := open(t, gdb.Options{}).load(serial(t), "loop")
	for _, placed := range s.breakAt(counter, sum) {
		require.False(t, placed.Verified || placed.Failed, placed.Message)
	}
	require.Equal(t, "counter changed from 7 to 8", s.run().stops(gdb.AtData).Text)
	require.Equal(t, []gdb.Placed{{ID: 2, Verified: true}, {ID: 3, Verified: true}}, s.placed)
	s.continuesTo("counter changed from 8 to 9", 2)
	s.continuesTo("sum changed from 0 to 1", 3)
}

func TestDataThatOutlivesItsFrameIsWatchedAgainFromAnother(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	s.runTo("square")
	watch := s.watching(2, "(&counter)[n]")
	s.breakAt(watch)
	s.breakAt()
	s.resume(gdb.Finish).stops(gdb.Stepped)
	require.True(t, s.breakAt(watch)[0].Verified)
	s.continuesTo("(&counter)[n] changed from 8 to 9", 2)
}

func TestDataOnTheStackIsWatchedUntilItsCallReturns(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	s.runTo("square")
	s.breakAt(s.watching(2, "n"))
	// The next call of square has its n in the same place.
	s.continuesTo("n changed from 0 to 1", 2)
	stopsAtPrint := s.at(1, "print")
	watch := s.watching(2, "n")
	s.breakAt(stopsAtPrint)
	s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "print")
	placed := s.breakAt(watch)[0]
	assert.True(t, placed.Failed)
	assert.Equal(t, "n is no longer watched, since square has returned", placed.Message)
}

func TestAnotherFunctionsUseOfTheStackIsNoHit(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	last := s.at(1, "square")
	last.Condition = "n == 4"
	s.breakAt(last)
	s.run().stops(gdb.AtBreakpoint)
	s.breakAt(s.watching(2, "n"))
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 60})
	assert.Equal(t, []string{"n is no longer watched, since square has returned"}, s.output)
	require.Len(t, s.placed, 1)
	assert.True(t, s.placed[0].Failed)
}

func TestDataThatCannotBeWatchedHarmsNothing(t *testing.T) {
	long(t)
	s := launch(t, "values")
	s.runTo("values")
	for expression, why := range map[string]string{
		"argument + 1": "not in memory",
		"$sp":          "not in memory",
		"null->x":      "has no memory",
		"nothing":      "No symbol",
		"counter = 5":  "assigns",
	} {
		_, err := s.DescribeData(s.ctx, gdb.Container{}, expression)
		assert.ErrorContains(t, err, why, expression)
	}
	condition := s.watching(2, "argument")
	condition.Condition = "nothing > 1"
	placed := s.breakAt(s.watching(1, "(*huge)[0]@1000"), condition)
	assert.Contains(t, placed[0].Message, "choose one element")
	assert.Contains(t, placed[1].Message, "No symbol")

	// No processor has as many registers.
	var many []gdb.Breakpoint
	for i := range 20 {
		many = append(many, s.watching(3+i, fmt.Sprintf("(*huge)[%d]", 100*i)))
	}
	placed = s.breakAt(many...)
	assert.True(t, placed[0].Verified)
	assert.Contains(t, placed[19].Message, "no register left")
	assert.True(t, s.breakAt(many[19])[0].Verified)
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 11})
}

func TestPartsOfFortranAndCPlusPlusValuesAreWatched(t *testing.T) {
	long(t)
	t.Parallel()
	s := open(t, gdb.Options{}).load(build(t, "g++", "cpp/serial", "serial.cpp"))
	s.source = "serial.cpp"
	s.runTo("values")
	numbers := s.list(gdb.Container{Scope: gdb.Locals}, 0, 0)["numbers"]
	data, err := s.DescribeData(s.ctx, gdb.Container{Handle: numbers.Handle}, "[0]")
	require.NoError(t, err)
	s.breakAt(gdb.Breakpoint{ID: 2, Data: data, Access: gdb.Write})
	s.continuesTo(data.Expression+" changed from 1 to 2", 2)

	s = open(t, gdb.Options{}).load(build(t, "gfortran", "fortran/serial", "serial.f90"))
	s.source = "serial.f90"
	s.runTo("filled")
	s.breakAt(s.watching(2, "large(100000000)"), s.watching(3, "points(2)%xy(2)"))
	s.continuesTo("large(100000000) changed from 0 to 9", 2)
	assert.Regexp(t, `^points\(2\)%xy\(2\) changed from .* to 2.5$`, s.resume(gdb.Continue).stops(gdb.AtData).Text)
}

func TestDataIsNamedByACallThatReturnsAReference(t *testing.T) {
	long(t)
	t.Parallel()
	s := openWith(t, callingGDB(), gdb.Options{}).load(build(t, "g++", "cpp/serial", "serial.cpp"))
	s.source = "serial.cpp"
	s.runTo("values")
	s.breakAt(s.watching(2, "numbers.operator[](0)"))
	s.continuesTo("numbers.operator[](0) changed from 1 to 2", 2)
}

func TestTheConsolesWatchAndDprintfAreShown(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	s.runTo("loop")
	printing := s.at(2, "print")
	printing.Printf = `"sum=%#x, %s\n", sum, mode`
	s.breakAt(printing)
	assert.Contains(t, s.console(`dprintf square,"n=%d\n",n`), "Dprintf")
	s.console("watch counter if counter == 9")
	s.continuesTo("counter changed from 8 to 9")
	assert.Equal(t, []string{"n=0\n", "n=1\n"}, s.output)

	s.console("watch n")
	assert.Contains(t, s.resume(gdb.Continue).stops(gdb.AtData).Text, "has left its block")
	s.console(`dprintf twice,"%d\n",nothing`)
	_, err := s.Console(s.ctx, gdb.Place{}, "dprintf square")
	require.ErrorContains(t, err, "a format")
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 60})
	require.Len(t, s.output, 7)
	assert.Equal(t, "sum=0x1e, loop\n", s.output[5])
	assert.Contains(t, s.output[6], `No symbol "nothing"`)
}
