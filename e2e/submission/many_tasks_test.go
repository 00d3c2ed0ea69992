//go:build unix

package submission

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

func TestJobsListsTasksBeyondTheFirstPage(t *testing.T) {
	f := newCancellingScheduler(t)
	f.Define("arrays", "extends = 'cancels'\nscript.task = '\"$TASK\"'\ncommands.cancel.env = {ALL = '{{.array.spans}}'}")
	f.Do("manager/add", M{"name": "p", "definition": "arrays", "replace": true})
	f.Do("job/submit", M{"id": "a", "launch": st.Shell("true", M{"manager": "p", "array": "1-10002"})})
	listing := f.Run("jobs", "a").Stdout
	assert.True(t, regexp.MustCompile(`\n10000 +queued.*\n10001 +queued.*\n10002 +queued`).MatchString(listing))
}
