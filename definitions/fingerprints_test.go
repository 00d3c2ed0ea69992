package definitions

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTwoSavesWithinATickOfTheClockAreBothSeen(t *testing.T) {
	// Time stands still in here.
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		catalog, tick := NewCatalog([]string{folder}), time.Now()
		save := func(title string) *Definition {
			file := filepath.Join(folder, "mine.toml")
			require.NoError(t, os.WriteFile(file, []byte("extends = 'local'\ntitle = '"+title+"'\n"), 0o600))
			require.NoError(t, os.Chtimes(file, tick, tick))
			definition, err := catalog.Load("mine")
			require.NoError(t, err)
			return definition
		}
		assert.Equal(t, "one", save("one").Title)
		second := save("two")
		assert.Equal(t, "two", second.Title)

		// A manager starts again if its definition is another one.
		time.Sleep(2 * coarsestTick)
		tick = tick.Add(time.Second)
		assert.Same(t, second, save("two"))
	})
}
