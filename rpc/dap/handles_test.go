package dap

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAThreadKeepsItsID(t *testing.T) {
	h := newHandles()
	assert.Equal(t, 8, h.threadID(7, 1))
	for _, known := range []thread{{7, 1}, {7, 2}, {0, 2}, {7, 2}} {
		assert.Equal(t, known, h.thread(h.threadID(known.rank, known.number)))
	}
	assert.Equal(t, furtherThreads+1, h.threadID(7, 2))
}

func TestReferencesExpireWithTheirOwnRankOnly(t *testing.T) {
	h := newHandles()
	moved, stopped := h.refer(reference{rank: 0}), h.refer(reference{rank: 1})
	h.expire(0)
	_, err := h.referred(moved)
	assert.ErrorContains(t, err, "has moved on")
	frame, err := h.referred(stopped)
	assert.NoError(t, err)
	assert.Equal(t, 1, frame.rank)
}
