package cli

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/launch/profile"
	"slipway/resourcemgr"
)

func TestAmountsHaveThreeOrFourDigits(t *testing.T) {
	for want, seconds := range map[string]float64{"0": 0, "12.3 ms": 0.01234, "-1.50 s": -1.5, "4000 s": 4000} {
		assert.Equal(t, want, amount(seconds, profile.Seconds))
	}
	for want, count := range map[string]float64{"9999": 9999, "10.0k": 1e4, "123M": 123.4e6} {
		assert.Equal(t, want, amount(count, profile.Count))
	}
}

func TestCellsShortenListsAndMarkWhatIsUnknown(t *testing.T) {
	assert.Equal(t, "-", cell((*int)(nil)))
	assert.Equal(t, "-", cell([]string{}))
	assert.Equal(t, "a,b,c,d", cell([]string{"a", "b", "c", "d"}))
	assert.Equal(t, "a,b,c and 2 more", cell([]string{"a", "b", "c", "d", "e"}))
}

func TestColumnsStayAlignedPastAnEmptyLastCell(t *testing.T) {
	rows := [][]any{{"a", "completed", ""}, {"b", "held", "dependency"}}
	stdout, _ := capture(t, func() {
		require.NoError(t, table("\nID\tSTATE\tDETAIL", rows, func(row []any) []any { return row }))
	})
	const want = "\n" +
		"ID  STATE      DETAIL\n" +
		"a   completed\n" +
		"b   held       dependency\n"
	assert.Equal(t, want, stdout)
}

func TestRowsOfAProfile(t *testing.T) {
	home := newHome(t)
	var region profile.RegionReport
	region.Name, region.File, region.Line = "solve", filepath.Join(home, "pi.c"), 7
	region.Exclusive, region.Inclusive, region.Imbalance = 0.25, 1, 0.5
	region.InclusiveImbalance = 0.25
	report := profile.Report{Unit: profile.Seconds, Total: 4, Ranks: 2}
	row := []any{"solve", "  6.2%", "█▎", "250 ms", "1.00 s", "-", "50%, incl. 25%", "pi.c:7"}
	assert.Equal(t, row, regionRow(report, region))

	var change profile.Change
	change.Name, change.Status = "solve", "slower"
	change.Before, change.After, change.Change, change.Ratio = 1, 3, 2, 3
	comparison := profile.Comparison{Unit: profile.Seconds, Regions: []profile.Change{change}}
	want := []any{"solve", "1.00 s", "3.00 s", "+2.00 s", bar(1), "3.00× slower", "-"}
	assert.Equal(t, want, changeRow(comparison, change))
}

func TestARunIsNamedByItsFolderOrItsJob(t *testing.T) {
	newHome(t)
	writeFile(t, "saved/profile.0.0.0", "")
	for word, want := range map[string]params{
		"saved":    {"path": "saved"},
		"./absent": {"path": "./absent"},
		"job":      {"id": "job"},
		"job@3":    {"id": "job", "task": 3},
	} {
		assert.Equal(t, want, measured(word))
	}
}

func TestTheNodeMapFitsTheTerminal(t *testing.T) {
	nodes := make([]resourcemgr.Node, 23)
	for i := range nodes {
		nodes[i] = resourcemgr.Node{Name: fmt.Sprint("n", i), State: "idle"}
	}
	nodes[1] = resourcemgr.Node{Name: "n1", State: "mixed", Cores: new(8), CoresUsed: new(3)}
	nodes[22].State = "down"
	const want = "n0  .+........ ..........\nn20 ..X\n\n. 21 idle   + 1 mixed   X 1 down   3 of 8 cores in use\n"
	assert.Equal(t, want, nodeMap(nodes, 30, false))
}

func TestPruneSaysWhatStaysAndHowToRemoveIt(t *testing.T) {
	advice := &fault.Advice{Step: fault.PruneUnrecorded, Cause: "no record"}
	pruned := resourcemgr.Pruned{
		Removed: []resourcemgr.Prunable{{Kind: "job", ID: "a", Manager: "m"}},
		Kept:    []resourcemgr.Prunable{{Kind: "folder", Path: "/b", Reason: "no record; give it", Advice: advice}},
	}
	stdout, stderr := capture(t, func() { require.NoError(t, printPruned(pruned, true)) })
	const want = "would remove  job     m  a\n" +
		"kept          folder  -  /b: no record; give --unrecorded to prune it\n"
	assert.Equal(t, want, stdout)
	assert.Equal(t, "slipway: would remove 1, and kept 1; jobs too young to prune: 0\n", stderr)
}
