package relay

import (
	"crypto/rand"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

func TestASampleThatIsTooLargeForItsSlotKeepsItsInnerFrames(t *testing.T) {
	var stack gdb.Stack
	for range 5000 {
		stack.Frames = append(stack.Frames, gdb.Frame{Function: rand.Text()})
	}
	packed, err := packSample(Sample{Rank: 3, Stacks: []gdb.Stack{stack, stack}})
	require.NoError(t, err)
	assert.LessOrEqual(t, len(packed), maxPacked)

	text, err := UnpackSample(packed)
	require.NoError(t, err)
	var sample Sample
	require.NoError(t, json.Unmarshal(text, &sample))
	assert.Equal(t, stack.Frames[:1000], sample.Stacks[0].Frames[:1000])

	_, err = UnpackSample(packed[:len(packed)/2])
	assert.Error(t, err, "it is half written")
}
