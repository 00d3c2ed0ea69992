package template

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/shell"
)

// A pipe goes through text/template.
func TestADirectCallYieldsWhatAPipeDoes(t *testing.T) {
	values := []any{nil, "", "n[1-2]", "A b", "a\x00", int64(61), true, []any{}, []any{"a1", "b"},
		shell.Variable("HOME") + "/a", Data{}}
	for _, call := range []string{"hostlist", "lower", "set", "when", "hms", "quote", "match `[a-z]`", "matchAll `\\d`",
		"replace `a` ``"} {
		var direct, piped Template
		require.NoError(t, direct.Decode("{{"+call+" .x}}"))
		require.NoError(t, piped.Decode("{{.x | "+call+"}}"))
		require.NotNil(t, direct.direct)
		require.Nil(t, piped.direct)
		for _, value := range values {
			got, errGot := direct.Value(Data{"x": value})
			want, errWant := piped.Value(Data{"x": value})
			assert.Equal(t, want, got, "%s %q", call, value)
			assert.Equal(t, errWant == nil, errGot == nil, "%s %q", call, value)
		}
	}
}
