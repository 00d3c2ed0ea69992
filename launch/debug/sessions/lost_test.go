package sessions

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slipway/resourcemgr/jobscript"
)

func TestWhenRanksCountAsLost(t *testing.T) {
	inSetup := absence{ranks: []int{1, 2}}
	two, one := absence{ranks: []int{1, 2}, othersConnected: true}, absence{ranks: []int{2}, othersConnected: true}
	failed := absence{ranks: []int{2}, failure: &jobscript.RankFailure{Rank: 2, ExitCode: 127}}
	const silent = "nothing has been heard of rank 2 for 1m30s, and debug.grace allows no longer"
	// The looks are a minute apart, and only the last is to find a loss.
	for name, test := range map[string]struct {
		looks []absence
		loss  string
	}{
		"a failure":           {[]absence{inSetup, failed, failed}, "rank 2 has ended with exit code 127"},
		"silence":             {[]absence{one, one, one}, silent},
		"after a long setup":  {[]absence{inSetup, inSetup, inSetup, inSetup, two, two, one, one, one}, silent},
		"after a broken link": {[]absence{one, one, {}, {}, {}, one, one, one}, silent},
	} {
		detector := lossDetector{timeout: 90 * time.Second}
		var losses []string
		for i, look := range test.looks {
			losses = append(losses, detector.see(look, time.Unix(int64(60*i), 0)))
		}
		assert.Equal(t, append(make([]string, len(test.looks)-1), test.loss), losses, name)
	}
}
