//go:build linux

package rshtest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/clustertest"
	st "slipway/e2e/internal/slipwaytest"
)

var record = flag.String("record", "", "record the real mpirun_rsh in this folder, for the version that -run selects")

func TestMain(m *testing.M) { st.Main(m) }

func TestStandInDoesWhatTheRealOneDid(t *testing.T) {
	cases, err := filepath.Abs("testdata/cases.sh")
	require.NoError(t, err)
	for _, version := range Versions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			cluster := clustertest.StartNodes(t)
			cluster.Mkdir("work", 0o755)
			run := func(folder string) string {
				path := "PATH=" + folder + ":/usr/bin:/bin"
				output := cluster.RunOn("n1", "env", "-i", "-C", cluster.Path("work"), path, "sh", cases)
				return strings.ReplaceAll(output, cluster.Path("work"), "WORK") + "\n"
			}
			recording := "testdata/" + version + ".txt"
			if *record != "" {
				require.NoError(t, os.WriteFile(recording, []byte(run(*record)), 0o644))
				return
			}
			want, err := os.ReadFile(recording)
			require.NoError(t, err)
			assert.Equal(t, string(want), run(Install(t, version)))
		})
	}
}

func TestStandInRunsAnMPIProgram(t *testing.T) {
	t.Parallel()
	st.Need(t, "mpicc.mpich")
	pi := st.Build(t, "pi", "mpicc.mpich", "-o", "OUT", "testdata/programs/pi.c")
	output := clustertest.StartNodes(t).Run(Install(t, "2.3.7")+"/mpirun_rsh", "-np", "4", "n1", "n1", "n2", "n2", pi)
	for rank := range 4 {
		assert.Contains(t, output, fmt.Sprintf("rank %d of 4", rank))
	}
	assert.Contains(t, output, "pi is about 3.14159265")
}
