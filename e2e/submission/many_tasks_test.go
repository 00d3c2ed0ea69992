//go:build unix

package submission

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

func TestJobsListsTasksBeyondTheFirstPage(t *testing.T) {
	p := newCancellingScheduler(t)
	p.Define("arrays", "extends = 'cancels'\nscript.task = '\"$TASK\"'\ncommands.cancel.env = {ALL = '{{.array.spans}}'}")
	p.Do("manager/add", M{"name": "p", "definition": "arrays", "replace": true})
	p.Do("job/submit", M{"id": "a", "launch": st.Shell("true", M{"manager": "p", "array": "1-10002"})})
	listing := p.Run("jobs", "a").Stdout
	assert.True(t, regexp.MustCompile(`\n10000 +queued.*\n10001 +queued.*\n10002 +queued`).MatchString(listing))
}
