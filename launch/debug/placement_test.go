package debug

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/launch/debug/gdb"
)

func TestABreakpointsStateIsThatOfAllItsRanks(t *testing.T) {
	data := Breakpoint{Data: gdb.Data{Expression: "sum"}}
	verified, pending := gdb.Placed{Verified: true}, gdb.Placed{Message: "later"}
	failed := gdb.Placed{Message: "never", Failed: true}
	for name, test := range map[string]struct {
		written Breakpoint
		ranks   []gdb.Placed
		want    gdb.Placed
	}{
		"one has the code":   {Breakpoint{}, []gdb.Placed{pending, verified}, verified},
		"one may yet get it": {Breakpoint{}, []gdb.Placed{failed, pending, failed}, pending},
		"none can":           {Breakpoint{}, []gdb.Placed{failed, failed}, failed},
		"it is wrong":        {Breakpoint{Mistake: "never"}, nil, failed},
		"all watch":          {data, []gdb.Placed{verified, verified}, verified},
		"some watch": {
			data,
			[]gdb.Placed{pending, verified, pending, failed},
			gdb.Placed{Verified: true, Message: "not all ranks watch it:\n0,2: later\n3: never"},
		},
	} {
		s := NewSession(nil, nil, nil)
		for rank, placed := range test.ranks {
			s.members[rank] = &member{Rank: Rank{Number: rank}, opened: true}
			s.members[rank].note(placed)
		}
		assert.Equal(t, test.want, s.stateOf(readBreakpoint(test.written)).Placed, name)
	}
}
