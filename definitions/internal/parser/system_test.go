package parser

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTimesAreReadInEachSchedulersShapeAndAroundNewYear(t *testing.T) {
	now := time.Date(2027, 1, 2, 1, 0, 0, 0, time.FixedZone("east", 9*3600))
	for written, want := range map[string]string{
		"1798761600":               "2027-01-01 00:00:00",
		"Fri Dec  4 17:16:15 2026": "2026-12-04 17:16:15",
		"2026-12-31T23:44:13.120":  "2026-12-31 23:44:13",
		"Dec  31 23:48 L":          "2026-12-31 23:48:00",
		"Jan  9 05:07 E":           "2027-01-09 05:07:00",
		"Jan  9 05:07 2025":        "2025-01-09 05:07:00",
		"12/25-17:16:15":           "2026-12-25 17:16:15",
		"Feb 29 12:00":             "2024-02-29 12:00:00",
	} {
		assert.Equal(t, want+" UTC", readTime(written, now).Format(time.DateTime+" MST"), written)
	}
	unknowns := []string{"", " ", "0", "-1", "-", "N/A", "Unknown", "Thu Jan  1 00:00:00 1970", "99999999999999"}
	for _, unknown := range unknowns {
		assert.Zero(t, readTime(unknown, now), unknown)
	}
}

func TestSharesAddUpInEachSchedulersShape(t *testing.T) {
	shares := []any{"a", "a", "b*4", "c/0-3,8", "12[3].head/0", "12[3].head/1", "d/1*6", "no/share"}
	assert.Equal(t, map[string]int{"a": 2, "b": 4, "c": 5, "12[3].head": 2, "d": 6}, coresByName(shares))
	assert.Nil(t, coresByName(nil))
}
