package fault

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAdviceSurvivesWrappingWhileItEndsTheMessage(t *testing.T) {
	advised := New(NotFound, "no job").Advise(ListJobs, "job/list shows the jobs")
	assert.EqualError(t, advised, "no job; job/list shows the jobs")
	assert.Equal(t, &Advice{ListJobs, "no job"}, advised.Advice())
	assert.Equal(t, &Advice{ListJobs, "after: no job"}, Of(fmt.Errorf("after: %w", advised)).Advice())
	assert.Equal(t, &Advice{ListJobs, "after: no job"}, New(Invalid, "after: %w", advised).Advice())
	assert.Equal(t, &Advice{ListJobs, "after: no job"}, Of(At("after", "%v", advised)).Advice())
	assert.Nil(t, Of(fmt.Errorf("%w, on forge", advised)).Advice())
	assert.Nil(t, New(NotFound, "no job").Advice())
}
