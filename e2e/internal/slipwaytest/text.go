package slipwaytest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func SortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func RequestLine(id int, method string, params any) string {
	encoded, _ := json.Marshal(M{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
	return string(encoded) + "\n"
}

func Decode[T any](t testing.TB, encoded json.RawMessage) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(encoded, &value))
	return value
}
