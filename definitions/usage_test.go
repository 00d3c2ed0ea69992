//go:build linux

package definitions_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These are rows of Slurm 22.05's sacct, with shorter command lines.
const sacctRows = `1|COMPLETED||1798880087|root|9|10|00:01.063|billing=2,cpu=2,node=2|billing=2,cpu=2,mem=600M,node=2|sbatch batch
1.batch|COMPLETED|22712320|1798880087||9||00:00.032|cpu=1,mem=0,node=1||
1.0|COMPLETED|105111552|1798880088||8||00:01.031|cpu=2,mem=0,node=2||srun perl`

func TestSlurmsUsageHasTheLargestStepOnceAllHaveEnded(t *testing.T) {
	usage := func(rows string) string {
		sacct := map[string]string{"sacct": "cat <<'END'\n" + rows + "\nEND"}
		return outputOf(builtinScript(t, sacct, "slurm-usage.sh", "1"))
	}
	const want = "1798880087|1|COMPLETED|false|root|9|10|00:01.063|billing=2,cpu=2,node=2,billing=2,cpu=2,mem=600M,node=2|" +
		"105111552|sbatch batch\n"
	assert.Equal(t, want, usage(sacctRows))
	assert.Equal(t, want, usage(strings.Replace(sacctRows, "105111552", "102648K", 1)+"\n2 | more of the command"))
	assert.Empty(t, usage(strings.Replace(sacctRows, "1.0|COMPLETED", "1.0|RUNNING", 1)))
}

func TestGridEnginesUsageAddsUpAParallelJobsTasks(t *testing.T) {
	const record = "all.q:n1:root:root:j.sh:13:sge:0:1798289435:1798289435:1798289442:0:0:7:0.036679:0.009188:" +
		"PEAK:0:0:0:0:2328:0:0:0.000000:8:0:0:0:43:25:NONE:defaultdepartment:mpi:4:0:" +
		"CPU:0.000000:0.000000:-l h_rt=60:0.000000:TASK:0.000000:0:0\n"
	file := filepath.Join(t.TempDir(), "accounting")
	task := strings.NewReplacer("PEAK", "9000.000000", "CPU", "12.250000", "TASK", "1.n2").Replace(record)
	job := strings.NewReplacer("PEAK", "4832.000000", "CPU", "1.500000", "TASK", "NONE").Replace(record)
	require.NoError(t, os.WriteFile(file, []byte(task+job), 0o600))
	usage := func(user string) string {
		return outputOf(builtinScript(t, nil, "gridengine-query.sh", "usage", user, file, "100", "13"))
	}
	assert.Equal(t, "13 0 1798289435 false 0/0 7 4 13.750 9000 -l h_rt=60\n", usage("root"))
	assert.Empty(t, usage("another"))
}
