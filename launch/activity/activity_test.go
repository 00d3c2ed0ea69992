package activity

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACopyIsReportedInBytesAndInWords(t *testing.T) {
	var seen []Activity
	progress := Progress(func(a Activity) { seen = append(seen, a) })
	progress.Say("building")
	progress.WillCopy(9_000_000, "copying")
	progress.Copied(1_500_000, 9_000_000, "copying")
	assert.Equal(t, []Activity{
		{Message: "building"},
		{Message: "copying (9 MB)", Copying: &Copying{Total: 9_000_000}},
		{Message: "copying (1.5 of 9.0 MB)", Copying: &Copying{Done: 1_500_000, Total: 9_000_000}},
	}, seen)
}
