package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrintableTakesOutControlCharactersAndNothingElse(t *testing.T) {
	for _, c := range "\x00\a\b\t\n\r\x1b\x7f\u0085\u009b\u061c\u200e\u200f\u2028\u2029\u202a\u202e\u2066\u2069" {
		assert.Equal(t, "a b", printable("a"+string(c)+"b"), "%U", c)
	}
	assert.Equal(t, "a\ufffdb", printable("a\x9bb"))
	const plain = "größe 計算 שלום می\u200cخواهم 👩\u200d🔬 \\x1b"
	assert.Equal(t, plain, printable(plain))
}

func TestJSONEscapesControlCharactersAndLosesNothing(t *testing.T) {
	const text = "<é\n\x1b\x7f\u009b\u202e\\\u2066"
	for _, value := range []any{text, json.RawMessage("\"<é\\n\\u001b\x7f\u009b\u202e\\\\\u2066\"")} {
		var out strings.Builder
		require.NoError(t, writeJSON(&out, value, "  "))
		assert.Equal(t, `"<é\n\u001b\u007f\u009b\u202e\\\u2066"`+"\n", out.String())
		var decoded string
		require.NoError(t, json.Unmarshal([]byte(out.String()), &decoded))
		assert.Equal(t, text, decoded)
	}
}

func TestAPromptKeepsOnlyItsLines(t *testing.T) {
	var out strings.Builder
	printPrompt(&out, "gate\u202e:\x1b[2J\nCode: ")
	assert.Equal(t, "gate : [2J\nCode: ", out.String())
}

func TestCompletionOffersNoWordWithAControlCharacter(t *testing.T) {
	offered := printableCandidates([]string{"plain", "a\x1bb", "id\tname\n:0\u202e"})
	assert.Equal(t, []string{"plain", "id\tname :0 "}, offered)
}
