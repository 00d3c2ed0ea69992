package gdb_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

// lines returns what each completion makes of a typed text.
func lines(typed string, found []gdb.Completion) (completed []string) {
	for _, completion := range found {
		completed = append(completed, typed[:len(typed)-completion.Length]+completion.Text)
	}
	return completed
}

func (s *session) completes(typed string) []string {
	s.t.Helper()
	found, err := s.CompleteExpression(s.ctx, gdb.Place{}, typed)
	require.NoError(s.t, err)
	return lines(typed, found)
}

func TestCompletionsOfC(t *testing.T) {
	s := launch(t, "values")
	s.runTo("values")
	assert.Equal(t, "1 + argument", s.completes("1 + arg")[0])
	assert.Contains(t, s.completes("make_p"), "make_point")
	assert.ElementsMatch(t, []string{"to->x", "to->y", "to->whole", "to->part"}, s.completes("to->"))
	assert.Equal(t, []string{"2*p.whole"}, s.completes("2*p.w"))
	assert.Equal(t, []string{"abs(1-to[1-1].x"}, s.completes("abs(1-to[1-1].x"))
	assert.Contains(t, s.completes(""), "grid")
	assert.Empty(t, s.completes("1."))
	assert.Empty(t, s.completes("nothing_at_all."))

	for typed, want := range map[string]string{"info shar": "info sharedlibrary", "break squ": "break square"} {
		found, err := s.CompleteCommand(s.ctx, gdb.Place{}, typed)
		require.NoError(t, err)
		assert.Contains(t, lines(typed, found), want)
	}
	// To complete is to call nothing.
	s.completes("make_point().")
	assert.Equal(t, "7", s.value("'serial.c'::counter"))
}

func TestCompletionsOfFortran(t *testing.T) {
	withEachGDB(t, "gfortran", "modules.f90", func(t *testing.T, s *session) {
		s.runTo("call")
		assert.Equal(t, "1 + fixed", s.completes("1 + FIX")[0])
		assert.Equal(t, []string{"nowhere"}, s.completes("nowh"))
		assert.Equal(t, []string{"mesh::tiles"}, s.completes("mesh::tiles"))
		assert.Equal(t, []string{"abs(tiles(1+1)%next%halo"}, s.completes("abs(tiles(1+1)%next%h"))
		assert.ElementsMatch(t, []string{"tiles(1)%name", "tiles(1)%notes", "tiles(1)%next"}, s.completes("tiles(1)%n"))
		for _, typed := range []string{"%", "rank%", "tiles%", "never%", "words(1)%"} {
			assert.Empty(t, s.completes(typed), typed)
		}
		assert.Equal(t, "5", s.value("rank"))
	})
}
