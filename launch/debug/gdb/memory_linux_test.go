package gdb_test

import (
	"encoding/binary"
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

func (s *session) read(address uint64, count int) gdb.Memory {
	s.t.Helper()
	memory, err := s.ReadMemory(s.ctx, address, count)
	require.NoError(s.t, err)
	return memory
}

func TestFormatHoldsForOneRequest(t *testing.T) {
	s := launch(t, "values")
	s.runTo("values")
	plain, inLocals := s.ctx, gdb.Container{Scope: gdb.Locals}
	s.ctx = gdb.WithFormat(plain, gdb.Format{Hex: true})
	locals := s.list(inLocals, 0, 0)
	assert.Equal(t, "0x3", locals["argument"].Value)
	assert.Equal(t, "{{0x1, 0x2, 0x3}, {0x4, 0x5, 0x6}}", locals["grid"].Value)
	assert.Equal(t, 2, locals["grid"].Indexed)
	assert.Equal(t, "{2.5, 3.5}", s.parts(locals["p"])["y"].Value)
	assert.Equal(t, "0x14", s.value("10 + 10"))
	assert.Zero(t, locals["grid"].Address)

	s.ctx = plain
	assert.Equal(t, "3", s.list(inLocals, 0, 0)["argument"].Value)
}

func TestAnExpressionIsAssignedTo(t *testing.T) {
	long(t)
	s := launch(t, "values")
	s.runTo("values")
	s.assign(gdb.Container{}, "grid[1][argument - 1]", "40")
	s.assign(gdb.Container{}, "to->x", "10")
	for expression, why := range map[string]string{
		"argument + 1":     "lvalue",
		"grid[0][p.x++]":   "assigns",
		"make_point().x":   "calls a function",
		"nothing":          "No symbol",
		"null->x":          "Cannot access memory",
		" ":                "empty",
		"p.x\n-gdb-exit\n": "gdb",
	} {
		_, err := s.Assign(s.ctx, gdb.Container{}, expression, "1")
		assert.ErrorContains(t, err, why, expression)
	}
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 10 + 1 + 3 + 40})
}

func TestMemoryIsReadFromAVariablesAddress(t *testing.T) {
	long(t)
	s := launch(t, "values")
	s.runTo("values")
	s.ctx = gdb.WithFormat(s.ctx, gdb.Format{Addresses: true})
	locals := s.list(gdb.Container{Scope: gdb.Locals}, 0, 0)
	assert.Equal(t, gdb.Memory{Data: []byte("größe\x00")}, s.read(locals["word"].Address, 8))
	assert.Equal(t, gdb.Memory{Data: []byte("caf\351")}, s.read(locals["latin"].Address, 4))
	assert.Equal(t, uint32(6), binary.NativeEndian.Uint32(s.read(locals["grid"].Address, 24).Data[20:]))
	assert.Equal(t, locals["p"].Address, locals["to"].Address)
	assert.Zero(t, locals["null"].Address)
	assert.Zero(t, locals["argument"].Address)

	assert.Equal(t, gdb.Memory{Unreadable: 5000}, s.read(8, 5000))
	assert.Empty(t, s.read(locals["p"].Address, 0))
	assert.Empty(t, s.read(math.MaxUint64-3, 100).Data)
	_, err := s.ReadMemory(s.ctx, 8, -1)
	require.Error(t, err)

	// The stack ends a little way above the arguments.
	arguments, err := strconv.ParseUint(s.value("(unsigned long) fifo"), 10, 64)
	require.NoError(t, err)
	end := s.read(arguments, 1<<20)
	assert.Zero(t, (int(arguments)+len(end.Data))%4096)
	assert.Equal(t, s.fifo, string(end.Data[:len(s.fifo)]))
	assert.Positive(t, end.Unreadable)
}

func TestTheAddressOfAnArrayIsThatOfItsElements(t *testing.T) {
	long(t)
	t.Parallel()
	for _, test := range []struct{ compiler, output, source, mark, array string }{
		{"g++", "cpp/serial", "serial.cpp", "values", "numbers"},
		{"gfortran", "fortran/serial", "serial.f90", "last", "v"},
	} {
		s := open(t, gdb.Options{}).load(build(t, test.compiler, test.output, test.source))
		s.source = test.source
		s.runTo(test.mark)
		array, err := s.Evaluate(gdb.WithFormat(s.ctx, gdb.Format{Addresses: true}), gdb.Place{}, test.array, false)
		require.NoError(t, err)
		assert.Equal(t, uint32(3), binary.NativeEndian.Uint32(s.read(array.Address+8, 4).Data), test.source)
	}
}
