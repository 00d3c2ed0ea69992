package definitions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/definitions"
)

func TestWhatSubmitSaysBesideAnIDIsAWarning(t *testing.T) {
	d := toyWith(t, toyFailures)
	warnings := func(stdout, stderr string) []string {
		reading := d.Read("submit", strings.NewReader(stdout), func(definitions.Record) {})
		return d.Judge("submit", reading, stderr, 0).Warnings
	}
	assert.Empty(t, warnings("12\n", ""))
	assert.Empty(t, warnings("", "a refusal is an error"))
	assert.Equal(t, []string{"time was cut", "low on credit"},
		warnings("note: welcome\nlow on credit\n12\n", "time was cut\r\n\r\nnote: x\r\n time was cut\r\n"))

	var flood strings.Builder
	for i := range 1000 {
		fmt.Fprintln(&flood, i, strings.Repeat("x", 5000))
	}
	assert.Less(t, len(strings.Join(warnings("12\n", flood.String()), "")), 100_000)
}
