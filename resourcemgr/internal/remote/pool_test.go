package remote

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestARefusalEndsTheLinkOnlyIfNoSessionExplainsIt(t *testing.T) {
	for name, test := range map[string]struct {
		sessions int
		lastEnd  time.Time
		ends     bool
	}{
		"none was ever granted":                       {ends: true},
		"the last one ended long ago":                 {lastEnd: time.Now().Add(-time.Hour), ends: true},
		"a shell is closing to make room":             {sessions: 1},
		"one has ended since the server refused this": {lastEnd: time.Now()},
	} {
		l := &Link{pool: pool{limit: maxSessions, changed: make(chan struct{})}}
		l.sessions, l.lastEnd = test.sessions, test.lastEnd
		l.ctx, l.fail = context.WithCancelCause(t.Context())
		l.change(func() { l.noteRefusal(errors.New("no more sessions")) })
		assert.Equal(t, test.ends, l.ctx.Err() != nil, name)
		assert.Equal(t, 1, l.limit, name)
	}
}
