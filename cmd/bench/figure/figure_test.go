package figure

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARowShowsTheRatioBesideItsBaseline(t *testing.T) {
	for _, test := range []struct{ line, row string }{
		{
			`{"What":"reply","Value":5.04,"Unit":"ms","Baseline":"empty","Base":1.2,"Target":8}`,
			"| reply | 5 ms | empty: 1.2 ms | 4.2× | 8× |",
		},
		{
			`{"What":"jobs","Value":1081,"Unit":"ms","Baseline":"loop","Base":200,"Target":5}`,
			"| jobs | 1081 ms | loop: 200 ms | 5.4× | 5×, **missed** |",
		},
		{
			`{"What":"perf","Value":10528,"Unit":"ms","Baseline":"bare","Base":10225,"Target":1.05}`,
			"| perf | 10528 ms | bare: 10225 ms | 1.03× | 1.05× |",
		},
		{
			`{"What":"memory","Value":25.2,"Unit":"MB","Target":25}`,
			"| memory | 25 MB |  |  | 25 MB, **missed** |",
		},
		{
			`{"What":"idle","Value":0,"Unit":"queries","Target":0}`,
			"| idle | 0 queries |  |  | 0 queries |",
		},
		{
			`{"What":"end","Value":0.0512,"Unit":"s","Target":-1}`,
			"| end | 0.051 s |  |  |  |",
		},
	} {
		f, ok := Parse(mark + test.line)
		assert.True(t, ok)
		assert.Equal(t, test.row, f.String())
	}
	_, ok := Parse("BenchmarkSum-2 1 3 ms")
	assert.False(t, ok)
}
