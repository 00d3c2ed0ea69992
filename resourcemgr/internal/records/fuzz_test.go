package records

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// A line that amends an array is refused, or leaves a record that has the same tasks and can be stored and read again.
func FuzzAmendment(f *testing.F) {
	const array = `{"format":1,"id":"a","serial":1,"manager":"hpc","state":"queued","launch":{"program":"solver"},` +
		`"tasks":[{"task":1,"state":"queued"},{"task":2,"state":"queued"},{"task":7,"state":"queued"}]}`
	f.Add([]byte(`{"format":4,"id":"a","serial":2,"amends":1,"state":"running",` +
		`"tasks":[{"task":2,"state":"running","nodes":["n1"]},{"task":7,"state":"failed","exitCode":3}]}`))
	f.Add([]byte(`{"format":4,"id":"a","serial":2,"amends":1,"state":"running",` +
		`"tasks":[{"task":7,"state":"running"},{"task":2,"state":"running"}]}`))
	f.Add([]byte(array))
	f.Fuzz(func(t *testing.T, line []byte) {
		earlier, err := decode("a", []byte(array))
		require.NoError(t, err)
		later, err := decode("a", line)
		if err != nil || !later.follows(earlier) {
			return
		}
		isPartial := later.Amends != 0
		later.complete(earlier)
		if isPartial {
			require.Equal(t, earlier.Tasks.Indices(), later.Tasks.Indices())
		}
		for index, unit := range later.Tasks.All() {
			require.Same(t, unit, later.Tasks.Get(index))
		}
		stored, err := json.Marshal(later)
		require.NoError(t, err)
		again, err := decode("a", stored)
		require.NoError(t, err)
		require.Equal(t, later.Job().Tasks, again.Job().Tasks)
	})
}
