package compiler

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.txt")
	for _, name := range names {
		output, _ := os.ReadFile(name)
		f.Add(string(output))
	}
	f.Fuzz(func(t *testing.T, output string) {
		messages := Parse(strings.NewReader(output), "/app")
		require.LessOrEqual(t, len(messages), maxMessages)
		for _, m := range messages {
			require.Contains(t, m.Severity.Choices(), string(m.Severity))
			require.GreaterOrEqual(t, min(m.Line, m.Column), 0)
		}
		require.Equal(t, messages, Parse(iotest.OneByteReader(strings.NewReader(output)), "/app"))
	})
}
