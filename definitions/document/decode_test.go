package document_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

type settings struct {
	Name   string                 `json:"name"`
	Count  *int                   `json:"count,omitempty"`
	Ratio  float64                `json:"ratio,omitempty"`
	Wait   document.Duration      `json:"wait,omitempty"`
	Args   []string               `json:"args,omitempty"`
	Env    map[string]string      `json:"env,omitempty"`
	States document.Table[string] `json:"states,omitzero"`
}

func TestDecodeJSON(t *testing.T) {
	var got settings
	require.Empty(t,
		document.DecodeJSON([]byte(`{"NAME":"a","count":2.0,"ratio":1,"wait":"1H 30m",`+
			`"args":null,"env":{"a":"1","A":"2"}} `), &got))
	assert.Equal(t,
		settings{Name: "a", Count: new(2), Ratio: 1, Wait: document.Duration(90 * time.Minute),
			Env: map[string]string{"a": "1", "A": "2"}}, got)
}

func TestDecodeJSONRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`null`:                       "name: is required",
		`{"name":null}`:              "name: is required",
		`[]`:                         "must be a table of keys and values, not a list",
		`{"name":"a"} x`:             "not JSON: there is more after the value",
		`{"name":"a","Name":"b"}`:    `name: "Name" and "name" are the same key; keep one`,
		`{"name":"a","cuont":1}`:     `cuont: unknown key; the nearest is "count"`,
		`{"name":1,"count":1.5}`:     "count: must be a whole number, not 1.5\nname: must be text in quotes, not 1",
		`{"name":"a","ratio":1e999}`: "ratio: must be a finite number, not +Inf",
		`{"name":"a","env":["A=b"]}`: "env: must be a table of keys and values, not a list",
		`{"name":"a","args":[null]}`: "args[0]: a list cannot hold null",
		`{"name":"a","wait":30}`:     `wait: must be a duration with its unit, such as "30s" or "1h30m", not 30`,
		`{"name":"a","wait":"1 30s"}`: `wait: must be a duration with its unit, such as "30s" or "1h30m", ` +
			`not the text "1 30s"`,
	} {
		assert.EqualError(t, document.DecodeJSON([]byte(text), new(settings)).Err(), want, text)
	}
}

func TestLinesAndOrderComeFromTheFile(t *testing.T) {
	file, err := document.Parse("f", []byte(`name = """
count = 'not a key' # ]
"""
args = [ # "
  1,
]
[states]
s = "fine"
S = 2
"a.b" = 3
`))
	require.NoError(t, err)
	var got settings
	lines := map[string]int{}
	for _, problem := range file.Decode(&got) {
		lines[problem.Key] = problem.Line
	}
	assert.Equal(t, map[string]int{"args[0]": 4, "states.S": 9, "states.a.b": 10}, lines)
	assert.Equal(t, []string{"s", "S", "a.b"}, got.States.Keys())
}

func TestAnEmptyKeyHasItsLine(t *testing.T) {
	for _, last := range []string{`"" = 0`, `''.a = 0`, `[""]`, `[["".a]]`, `states."" = 0`, `".a" = 0`} {
		file, err := document.Parse("f", []byte("name = 'x'\n"+last))
		require.NoError(t, err)
		problems := file.Decode(new(settings))
		require.Len(t, problems, 1, last)
		assert.Equal(t, 2, problems[0].Line, last)
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1\nb = \n":                         "f:2: ",
		"a = 1\n\na = 2":                        "f:3: ",
		"\na = " + strings.Repeat("[", 100_000): "f:2: is nested more than 32 deep",
		strings.Repeat("a.", 100_000) + "a = 1": "f:1: is nested more than 32 deep",
		strings.Repeat("#", document.MaxSize+1): "over the limit of 1 MiB",
	} {
		_, err := document.Parse("f", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestLoadClassifiesFailures(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "big"), make([]byte, document.MaxSize+1), 0o600))
	for name, want := range map[string]fault.Kind{"absent": fault.NotFound, ".": fault.Invalid, "big": fault.Limit} {
		_, err := document.Load(filepath.Join(folder, name))
		assert.True(t, fault.Is(err, want), "%s: %v", name, err)
	}
}
