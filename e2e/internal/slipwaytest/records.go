package slipwaytest

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

func RecordPath(h *Home, id string) string { return filepath.Join(h.State, "records", id+".json") }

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
