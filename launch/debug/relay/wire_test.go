package relay

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
	"slipway/launch/rankset"
)

// A queued job keeps the relay that it was submitted with, so none of this may change while CanDrive accepts that.
func TestTheWireFormatIsThatOfProtocol3(t *testing.T) {
	require.True(t, CanDrive("slipway relay 3"))
	require.True(t, CanDrive("slipway relay 4"))
	require.True(t, CanDrive("slipway relay 5"))
	container := gdb.Container{Place: gdb.Place{Thread: 1, Frame: 2}, Scope: gdb.Locals, Handle: 3}
	for _, test := range []struct {
		value any
		want  string
	}{
		{Target{}, `{"PID":0,"Program":"","Core":"","OfJob":false,"Started":"","Job":"","Rank":null}`},
		{State{}, `{"Started":false,"Stop":null}`},
		{ResumeParams{Motion: gdb.Next}, `{"Motion":"next","Thread":0}`},
		{PageParams{Container: container}, `{"thread":1,"frame":2,"scope":"locals","handle":3,"Start":0,"Count":0}`},
		{EvaluateParams{}, `{"Place":null,"Function":"","Text":"","MayCall":false}`},
		{Assignment{}, `{"Name":"","Value":""}`},
		{DisassembleParams{}, `{"Address":0,"Offset":0,"Count":0}`},
		{HubConfig{}, `{"Directory":"","Remove":false,"Session":"","Resume":false,"Loopback":false,"Address":"","Ports":""}`},
		{HubReady{}, `{"Error":"","Taken":false}`},
		{NodeCommand{}, `{"Argv":null,"Env":null,"Unset":null,"Input":""}`},
		{NodeCommandResult{}, `{"Failed":false,"Words":""}`},
		{Hello{}, `{"Rank":0,"Host":"","Instance":"","Round":""}`},
		{
			Plan{Mode: Session, Ranks: rankset.Below(2), Grace: 1, Deadline: 2, Launched: true, Forward: true},
			`{"mode":"session","ranks":"0-1","debugger":null,"options":{"rank":0},` +
				`"grace":1,"deadline":2,"launched":true,"forward":true}`,
		},
	} {
		text, err := json.Marshal(test.value)
		require.NoError(t, err)
		assert.JSONEq(t, test.want, string(text), "%T", test.value)
	}

	for want, name := range map[string]string{
		"open":        Open.name,
		"breakpoints": SetBreakpoints.name,
		"run":         Run.name,
		"resume":      Resume.name,
		"set":         Set.name,
		"pause":       Pause.name,
		"stack":       Stack.name,
		"variables":   Variables.name,
		"assign":      Assign.name,
		"evaluate":    Evaluate.name,
		"console":     Console.name,
		"disassemble": Disassemble.name,
		"source":      ReadSource.name,
		"sample":      TakeSample.name,
		"detach":      Detach.name,
		"kill":        Kill.name,
		"debug/plan":  PlanFile,
		"debug/door":  endpointFile,
	} {
		assert.Equal(t, want, name)
	}
	assert.Equal(t, []int{1, 2, 3}, []int{codeRunning, codeGone, codeOtherProcess})
}

func TestACallIsNewUnlessProtocol5HadIt(t *testing.T) {
	require.Equal(t, Protocol, fmt.Sprint("slipway relay ", version))
	later := Call[Nothing, Nothing]{name: "later"}
	assert.True(t, Evaluate.KnownTo(Hello{}))
	assert.False(t, later.KnownTo(Hello{}))
	assert.True(t, later.KnownTo(Hello{Version: version}))
}
