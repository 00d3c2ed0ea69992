package jobscript

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReadRankFailure(t *testing.T) {
	for line, want := range map[string]string{
		"1 127 exited\n":  "rank 1 has ended with exit code 127",
		"0 137 exited\n":  "rank 0 has ended with exit code 137",
		"12 137 killed\n": "rank 12 has died of signal 9",
		"12 137 kil":      "",
		"":                "",
	} {
		failure, found := ReadRankFailure([]byte(line))
		if assert.Equal(t, want != "", found, line) && found {
			assert.Equal(t, want, failure.String())
		}
	}
}
