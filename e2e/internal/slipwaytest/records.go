package slipwaytest

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

// RecordPath returns the path of a job's record.
func RecordPath(h *Home, id string) string { return filepath.Join(h.State, "records", id+".json") }

// EditRecord replaces text in a job's record and in its live copy, and returns the record's new text.
func EditRecord(h *Home, id, from, to string) string {
	paths, _ := filepath.Glob(filepath.Join(h.State, "live", "*."+id))
	var edited string
	for _, path := range append(paths, RecordPath(h, id)) {
		data, err := os.ReadFile(path)
		require.NoError(h.T, err)
		edited = strings.ReplaceAll(string(data), from, to)
		h.Write(path, edited)
	}
	return edited
}
