package protocol

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// jobRequests returns, for each method that names a job, params that it would otherwise accept.
func jobRequests(c *st.Client, id string) map[string]M {
	values := M{
		"id":     id,
		"launch": st.Shell("true"),
		"force":  true,
		"signal": "TERM",
		"text":   "x",
		"paths":  []string{"x"},
		"to":     "x",
		"output": "x",
		"port":   8888,
	}
	requests := map[string]M{}
	for _, method := range discover(c).Methods {
		params := M{}
		for _, param := range method.Params {
			if param.Required || slices.Contains([]string{"id", "force", "text", "launch"}, param.Name) {
				params[param.Name] = values[param.Name]
			}
			if param.Required && param.Schema.Enum != nil {
				params[param.Name] = param.Schema.Enum[0]
			}
		}
		// Some read no record, and the others have an id for a job that is yet to be.
		exempt := []string{"job/unfollow", "job/unforward", "job/preview", "job/adopt"}
		if params["id"] != nil && !slices.Contains(exempt, method.Name) {
			requests[method.Name] = params
		}
	}
	return requests
}

func TestANewerRecordIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	upgrade := replacing(`"format":1`, `"format":11`)
	for name, later := range map[string]struct {
		id, file string
		edit     func(string) string
	}{
		"ended": {"cancelled", "records/cancelled.json", upgrade},
		"another shape": {"cancelled", "records/cancelled.json", func(string) string {
			return `{"submitted": 17, "state": {"now": "over"}, "format": 12}`
		}},
		"live":          {"live", "records/live.json", upgrade},
		"a later state": {"live", "live/*.live", upgrade},
	} {
		t.Run(name, func(t *testing.T) {
			h := restore(t, "1")
			files, _ := filepath.Glob(filepath.Join(h.State, later.file))
			require.Len(t, files, 1)
			text, _ := os.ReadFile(files[0])
			h.Write(files[0], later.edit(string(text)))
			h.Write(filepath.Join(h.State, "kept", later.id, "profile"), "fetched")
			own := regexp.MustCompile(`^(records|jobs|kept)/` + later.id + `[./]|^(live|ended)/\d+\.` + later.id + `$`)
			itsFiles := func() map[string]string {
				files := filesIn(t, h.State)
				maps.DeleteFunc(files, func(path, _ string) bool { return !own.MatchString(path) })
				return files
			}
			before, longAgo := itsFiles(), time.Now().AddDate(-1, 0, 0)
			// Pruning spares whatever is recent.
			require.NoError(t, filepath.WalkDir(h.State, func(path string, _ fs.DirEntry, _ error) error {
				return os.Chtimes(path, longAgo, longAgo)
			}))

			c := h.Serve()
			c.Do("initialize", M{})
			// The manager looks at its inbox and at all its live jobs meanwhile.
			assert.Equal(t, "completed 0", c.RunJob(st.Shell("true")).Job.End())
			requests := jobRequests(c, later.id)
			require.Subset(t, slices.Collect(maps.Keys(requests)), []string{
				"job/get", "job/cancel", "job/forget", "job/submit", "profile/report",
			})
			for method, params := range requests {
				refusal := c.Fail("unsupported", method, params).Message
				assert.Regexp(t, "format (11|12) by a newer Slipway.*upgrade", refusal, method)
			}
			dependant := st.Shell("true", M{"after": []M{{"id": later.id}}})
			assert.Contains(t, failure(c.Reply(c.Send("job/run", M{"launch": dependant}))), "newer Slipway")
			c.Close()
			assert.Equal(t, before, itsFiles())

			// The index is made anew from the records.
			require.NoError(t, os.RemoveAll(filepath.Join(h.State, "ended")))
			maps.DeleteFunc(before, func(path, _ string) bool { return strings.HasPrefix(path, "ended/") })
			c = h.Serve()
			all := st.Call[listing](c, "job/list", nil)
			require.Len(t, all.Warnings, 1)
			assert.Contains(t, all.Warnings[0], "job "+later.id+" was recorded in format")
			assert.NotContains(t, all.ends(), later.id)
			assert.Subset(t, all.ends(), map[string]string{"completed": "completed 0", "Failed": "failed 3"})
			c.Do("job/prune", M{"olderThan": "0s", "unrecorded": true})
			assert.NotContains(t, st.Call[listing](c, "job/list", nil).ends(), "completed")
			c.Close()
			assert.Equal(t, before, itsFiles())
		})
	}
}
