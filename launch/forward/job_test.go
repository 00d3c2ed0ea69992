package forward

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/launch/internal/jobinfo"
	"slipway/resourcemgr"
)

type foundRanks []resourcemgr.Process

func (f foundRanks) Find(context.Context, string, int) (resourcemgr.Found, error) {
	if f == nil {
		return resourcemgr.Found{}, errors.New("the nodes cannot be searched")
	}
	return resourcemgr.Found{Processes: f}, nil
}

func TestWhichNodeIsMeant(t *testing.T) {
	launched := foundRanks{{Rank: 0, Host: "n2", PID: 5, Job: "j"}, {Rank: 1, Host: "n1", PID: 6, Job: "j"}}
	searched := foundRanks{{Rank: 0, Host: "n2", PID: 5}, {Rank: 1, Host: "n1", PID: 6}}
	for name, test := range map[string]struct {
		found foundRanks
		ranks int
		rank  *int
		want  resourcemgr.Process
		err   error
	}{
		"rank 0 by default":                 {found: launched, ranks: 2, want: launched[0]},
		"the rank that is given":            {found: launched, ranks: 2, rank: new(1), want: launched[1]},
		"a rank that is yet to start":       {found: launched, ranks: 3, rank: new(2), err: errNoRank},
		"a plain program's own node":        {found: launched[:1], want: launched[0]},
		"a script's first node":             {found: searched, want: searched[1]},
		"a script's rank 0, if it is given": {found: searched, rank: new(0), want: searched[0]},
		"a script that cannot be searched":  {want: resourcemgr.Process{Host: "n1"}},
	} {
		job := &jobinfo.Job{JobDetails: resourcemgr.JobDetails{Ranks: test.ranks}}
		got, err := locate(t.Context(), test.found, job, []string{"n1", "n2"}, Ports{Rank: test.rank})
		assert.Equal(t, test.err, err, name)
		assert.Equal(t, test.want, got, name)
	}
}
