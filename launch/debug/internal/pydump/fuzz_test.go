package pydump

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each frame's file is an absolute path or a name in angle brackets, so that it means the same from any folder.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`[{"pid":7,"os_thread_id":null,"frames":[{"name":"<module>","filename":"<string>","line":1}]},` +
		`{"os_thread_id":8,"frames":[{"name":"f","filename":"../a.py","line":3},{"filename":"/b/./c.py"}]}]`))
	cwd := f.TempDir()
	f.Fuzz(func(t *testing.T, output []byte) {
		threads, err := parse(output, cwd)
		if err != nil {
			return
		}
		for _, thread := range threads {
			for _, frame := range thread.Frames {
				require.True(t, filepath.IsAbs(frame.File) || strings.HasPrefix(frame.File, "<"), frame.File)
			}
		}
		dump, err := json.Marshal(threads)
		require.NoError(t, err)
		again, err := parse(dump, filepath.Join(cwd, "elsewhere"))
		require.NoError(t, err)
		slices.Reverse(again)
		require.Equal(t, threads, again)
	})
}
