package allocation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/definitions"
)

// A file of nodes that is cut within a line is refused, and a job fits a grant just if each of its ranks finds cores.
func FuzzGrant(f *testing.F) {
	f.Add("n1 128 4 256000\nn2 64 0 0\n", "1700003600\n", uint8(19), uint8(24), uint8(8))
	f.Add("n1 2 0\nn2 0 0\n", "", uint8(6), uint8(2), uint8(0))
	started := time.Unix(1700000000, 0)
	f.Fuzz(func(t *testing.T, nodes, ends string, cut, moreRanks, moreThreads uint8) {
		grant, ok := ReadGrant(nodes, ends, started)
		if !ok {
			return
		}
		require.Len(t, grant.Cores, strings.Count(nodes, "\n"))
		require.GreaterOrEqual(t, time.Duration(grant.Limit), time.Duration(0))
		start := nodes[:int(cut)%len(nodes)]
		_, ok = ReadGrant(start, ends, started)
		require.Equal(t, strings.HasSuffix(start, "\n"), ok)

		ranks, threads := 1+int(moreRanks), 1+int(moreThreads)
		_, problems := (&Holding{Grant: grant}).ShareFor(definitions.Resources{Ranks: &ranks, Threads: &threads})
		if slices.Min(grant.Cores) < 0 || slices.Max(grant.Cores) > 1<<20 {
			return
		}
		unplaced := ranks
		for _, free := range grant.Cores {
			for ; free >= threads && unplaced > 0; free -= threads {
				unplaced--
			}
		}
		require.Equal(t, unplaced == 0, len(problems) == 0, problems)
	})
}
