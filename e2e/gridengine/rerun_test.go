//go:build linux

package gridengine

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

func TestGridEngineRunsOnlyTheFailedTasksAgain(t *testing.T) {
	s := onGridEngine(t, nil)
	const code = `echo "$SGE_TASK_ID:$SGE_TASK_FIRST-$SGE_TASK_LAST:$SGE_TASK_STEPSIZE" >>"$KIND"
		case $SGE_TASK_ID in 2 | 3 | 5) [ -e mended ] ;; esac`
	s.Write("job.sh", "#$ -S /bin/sh -cwd -t 1-5 -v KIND=script\n"+code+"\n")
	first := map[string]st.Job{
		"program": s.Submit(gridLaunch(code, M{"array": "1-5", "env": M{"KIND": "program"}})),
		"script":  s.Submit(M{"manager": "grid", "script": "job.sh"}),
	}
	for kind, job := range first {
		assert.Equal(t, map[string]int{"completed": 2, "failed": 3}, s.Wait(job.ID).Tasks, kind)
		s.Write(kind, "")
	}
	s.Write("mended", "")
	for kind, job := range first {
		s.Do("job/rerun", M{"id": job.ID, "newId": kind, "tasks": "failed"})
	}
	// The task that fills the gap must count as a success.
	next := s.Submit(gridLaunch("true", M{"after": []M{{"id": "program"}, {"id": "script"}}}))
	for kind := range first {
		assert.Equal(t, map[string]int{"completed": 3}, s.Wait(kind).Tasks, kind)
	}
	assert.Equal(t, "completed", s.Wait(next.ID).State)
	for kind := range first {
		assert.ElementsMatch(t, []string{"2:1-5:1", "3:1-5:1", "5:1-5:1"}, strings.Fields(s.Read(kind)), kind)
	}
}
