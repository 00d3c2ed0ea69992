package difftest

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachCaseOfAFileBeginsWithItsHead(t *testing.T) {
	const head = "#!/bin/sh\n# job: waits\n"
	cases, err := parseCases("time", head+"=== short\n#X -t 1\n# with: A=1\n=== bad\n# job: refused\n")
	require.NoError(t, err)
	assert.Equal(t, []Case{
		{Name: "time.short", Script: head + "#X -t 1\n# with: A=1\n", With: " A=1", waits: true},
		{Name: "time.bad", Script: head + "# job: refused\n", refused: true},
	}, cases)

	_, err = parseCases("time", "# befor: mkdir work\n")
	assert.EqualError(t, err, "time: no key is called befor")
}

func TestEverySchedulersFolderCanBeRead(t *testing.T) {
	folders, err := os.ReadDir(*casesFolder)
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		path := filepath.Join(*casesFolder, folder.Name())
		_, err := readScheduler(path)
		assert.NoError(t, err)
		_, err = readCases(path)
		assert.NoError(t, err)
	}
}

func TestDifferences(t *testing.T) {
	own := result{
		folder: "/a", ids: []string{"71"}, record: "Dir=/a\nLimit=5\nTime=1", end: "failed 3|cancelled",
		files: []file{{name: "job-0071.out", text: "one\ntwo 71\n", mode: 0o644}},
	}
	const name = "job-0@ID@.out"
	for title, test := range map[string]struct {
		change func(*result)
		want   []string
	}{
		"none":     {func(*result) {}, nil},
		"variable": {func(r *result) { r.files[0].text += "SLIPWAY_JOB_ID=x\n" }, nil},
		"record":   {func(r *result) { r.record = "Dir=/b\nLimit=6" }, []string{"- record: Limit=5", "+ record: Limit=6"}},
		"text":     {func(r *result) { r.files[0].text += "one\n" }, []string{"+ " + name + ": one"}},
		"end":      {func(r *result) { r.end = "failed 33" }, []string{"- end: failed 3|cancelled", "+ end: failed 33"}},
		"refusal":  {func(r *result) { r.refused, r.said = true, "no" }, []string{"+ refused: no"}},
		"mode": {
			func(r *result) { r.files[0].mode = 0o600 },
			[]string{"- file " + name + " -rw-r--r--", "+ file " + name + " -rw-------"},
		},
	} {
		slipway := result{
			folder: "/b", ids: []string{"72"}, record: "Dir=/b\nLimit=5\nTime=2", end: "failed 3",
			files: []file{{name: "job-0072.out", text: "one\ntwo 72\n", mode: 0o644}},
		}
		test.change(&slipway)
		assert.Equal(t, test.want, differences(own, slipway, []*regexp.Regexp{regexp.MustCompile("^Time=.*")}), title)
	}
}

func TestSlipwayMustPassOnEveryWarning(t *testing.T) {
	own := result{folder: "/a", said: "one\n\n two\n"}
	slipway := result{folder: "/b", warnings: []string{"its own", "one"}}
	assert.Equal(t, []string{"- warning: two"}, differences(own, slipway, nil))
}

func TestTheOrderOfOutputCounts(t *testing.T) {
	own, slipway := result{folder: "/a", printed: "a\nb"}, result{folder: "/b", printed: "b\na"}
	assert.Contains(t, differences(own, slipway, nil), "the order differs")
}
