package jobscript

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// A table of ranks reads the same with longer holes, and one that is still being written gives no other ranks.
func FuzzSlots(f *testing.F) {
	f.Add([]byte("@4711            0 node1\n\x00\x00\x00@4712            1 node2\n\x00@47"), uint8(30))
	f.Add([]byte("\x00@1 2\n@x 3 n\n@5 6 n\nleft over\n"), uint8(9))
	f.Fuzz(func(t *testing.T, table []byte, written uint8) {
		ranks := ReadRanks(table)
		holed := bytes.ReplaceAll(table, []byte("\n"), []byte("\n\x00\x00"))
		require.Equal(t, ranks, ReadRanks(holed))
		early := ReadRanks(table[:min(int(written), len(table))])
		require.True(t, slices.Equal(ranks[:len(early)], early))
		if words := ReadSlot(bytes.NewReader(table), 0); words != nil && len(table) <= 512 {
			require.Equal(t, Slots(append(table, '\n'))[0], words)
		}
	})
}
