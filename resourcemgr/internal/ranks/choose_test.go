package ranks

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/definitions"
)

func TestChooseRanks(t *testing.T) {
	inside := func(run, host string, rank, size int) definitions.Record {
		return definitions.Record{Run: run, Host: host, Rank: &rank, Size: &size, PID: new(100 + rank)}
	}
	outside := func(run, host string, rank, size int) definitions.Record {
		record := inside(run, host, rank, size)
		record.Outside = true
		return record
	}
	program := func(host string) definitions.Record { return definitions.Record{Host: host, PID: new(7)} }
	cases := map[string]struct {
		listed  []definitions.Record
		want    []string
		missing []int
	}{
		"ranks through ssh, beside another job's": {
			listed: []definitions.Record{outside("b", "n2", 1, 2), outside("a", "n3", 1, 2), inside("a", "n1", 0, 2)},
			want:   []string{"0 n1", "1 n3"},
		},
		"only the launcher is on the first node": {
			listed: []definitions.Record{{Run: "a", Host: "n1"}, outside("a", "n2", 0, 1), program("n1")},
			want:   []string{"0 n2"},
		},
		"the last ranks are missing": {
			listed:  []definitions.Record{inside("a", "n1", 0, 4), inside("a", "n1", 1, 4)},
			want:    []string{"0 n1", "1 n1"},
			missing: []int{2, 3},
		},
		"a gap shows without a size": {
			listed:  []definitions.Record{inside("", "n1", 1, 0)},
			want:    []string{"1 n1"},
			missing: []int{0},
		},
		"one launcher's ranks differ in their run": {
			listed: []definitions.Record{inside("", "n1", 0, 2), inside("step:0", "n2", 1, 2)},
			want:   []string{"0 n1", "1 n2"},
		},
		"two launchers at once": {
			listed:  []definitions.Record{inside("b", "n3", 0, 2), inside("b", "n4", 1, 2), inside("a", "n1", 0, 2)},
			want:    []string{"0 n1", "2 n3 is 0", "3 n4 is 1"},
			missing: []int{1},
		},
		"programs are numbered by host": {
			listed: []definitions.Record{program("n2"), program("n1")},
			want:   []string{"0 n1", "1 n2"},
		},
		"absurd numbers are not believed": {
			listed: []definitions.Record{inside("a", "n1", 0, 1<<40), inside("a", "n1", 1<<40, 1)},
			want:   []string{"0 n1"},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			found := chooseRanks(c.listed)
			var got []string
			for _, process := range found.Processes {
				line := fmt.Sprint(process.Rank, " ", process.Host)
				if process.OwnRank != nil {
					line += fmt.Sprint(" is ", *process.OwnRank)
				}
				got = append(got, line)
			}
			assert.Equal(t, c.want, got)
			assert.Equal(t, c.missing, found.Missing)
		})
	}
}
