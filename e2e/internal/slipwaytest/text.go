package slipwaytest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// SortedLines returns the lines of output in which ranks may have come in any order.
func SortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

// RequestLine returns a JSON-RPC request as a line of input for slipway serve.
func RequestLine(id int, method string, params any) string {
	encoded, _ := json.Marshal(M{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
	return string(encoded) + "\n"
}

// Decode reads JSON, which must be valid.
func Decode[T any](t testing.TB, encoded json.RawMessage) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(encoded, &value))
	return value
}
