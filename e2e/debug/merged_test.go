//go:build linux

package debug

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

type rankStates struct {
	Focus  string
	Groups []struct {
		Ranks, State, Summary, Crash string
		Count                        int
		Frame                        struct {
			Function, File string
			Line           int
		}
	}
}

// String is such as "1 crashed spoil, 0,2 running".
func (s rankStates) String() string {
	var groups []string
	for _, group := range s.Groups {
		groups = append(groups, strings.TrimSpace(group.Ranks+" "+group.State+" "+group.Frame.Function))
	}
	return strings.Join(groups, ", ")
}

func TestRanksStatesValuesAndStacksAreData(t *testing.T) {
	c := st.Serve(t)
	s := debugtest.BeginLaunch(c, "mpich", "ranks.c", 4, M{"args": []string{"crash"}})
	become := func(want, focus string) rankStates {
		return st.Event(s.Adapter, "slipway/ranks", func(now rankStates) bool {
			return now.String() == want && now.Focus == focus
		})
	}
	type value struct{ Ranks, Value, Error string }
	valuesOf := func(arguments M) []value {
		return st.Ask[struct{ Values []value }](s.Adapter, "slipway/values", arguments).Values
	}
	s.Do("slipway/watchRanks", nil)
	s.RunTo("second")
	group := become("0-3 stopped main", "").Groups[0]
	frame := s.IsAt("second", 0)
	assert.Equal(t, fmt.Sprint("breakpoint, main at ranks.c:", frame.Line), group.Summary)
	assert.Equal(t, []any{4, s.Source, frame.Line}, []any{group.Count, group.Frame.File, group.Frame.Line})

	assert.Equal(t, []value{{"0-2", "17", ""}, {"3", "42", ""}}, valuesOf(M{"expression": "answer"}))
	assert.Equal(t, []value{{"3", "0x2a", ""}}, valuesOf(M{"expression": "answer", "ranks": "3", "hex": true}))
	assert.Equal(t, []value{{"0-3", "type = int", ""}}, valuesOf(M{"expression": "whatis answer", "command": true}))
	absent := valuesOf(M{"expression": "absent"})
	require.Len(t, absent, 1)
	assert.Contains(t, absent[0].Error, `No symbol "absent"`)
	assert.Contains(t, s.Fail("slipway/values", M{"expression": "answer", "ranks": "9"}), "no rank of 9")

	s.Console("-focus 0-2")
	become("0-3 stopped main", "0-2")
	s.Do("continue", M{"threadId": 1})
	assert.Equal(t, "SIGSEGV", become("1 crashed spoil, 3 stopped main, 0,2 running", "0-2").Groups[0].Crash)
	assert.Equal(t, []value{{"0,2", "", "running"}, {"1", "1", ""}}, valuesOf(M{"expression": "1"}))

	type stack struct {
		Ranks string
		InMPI bool
	}
	st.Until(t, "the ranks to wait in the barrier", func() bool {
		stacks := st.Ask[struct{ Groups []stack }](s.Adapter, "slipway/stacks", M{"ranks": "0,2-3"})
		return slices.Equal(stacks.Groups, []stack{{"0,2", true}, {"3", false}})
	})
	// These stop deep within MPI, at different places.
	s.Do("pause", M{"threadId": 1})
	paused := become("1 crashed spoil, 0,2 stopped main, 3 stopped main", "0-2")
	assert.Equal(t, paused, st.Ask[rankStates](s.Adapter, "slipway/ranks", nil))
}
