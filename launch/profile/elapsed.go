package profile

import (
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"slipway/definitions/fault"
)

// ReadElapsed returns the seconds that the slowest of a run's ranks took, from the files elapsed.RANK that a profiler's
// wrapper has left in a folder. It returns 0 unless every rank has one.
func ReadElapsed(folder string, ranks int) (slowest float64, _ error) {
	for rank := range ranks {
		file := filepath.Join(folder, "elapsed."+strconv.Itoa(rank))
		text, err := readHead(file)
		if errors.Is(err, fs.ErrNotExist) {
			return 0, nil
		}
		if err != nil {
			return 0, err
		}
		seconds, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
		if err != nil || seconds < 0 || math.IsNaN(seconds) || math.IsInf(seconds, 0) {
			return 0, fault.Problems{{File: file, Line: 1, Message: "expected a number of seconds"}}.Err()
		}
		slowest = max(slowest, seconds)
	}
	return slowest, nil
}
