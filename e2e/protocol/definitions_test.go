package protocol

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestACommentIsNotTakenForGridEnginesDirective(t *testing.T) {
	t.Parallel()
	c := st.NewHome(t).Serve()
	for script, want := range map[string]string{
		"#SBATCH -J wave --signal=USR1@60 --no-such --nor-this\n#$ sbatch wave.sh\n./wave\n": "slurm",
		"#SBATCH -J wave\n./wave\n#$ doesn't matter\n":                                       "slurm",
		"#$ -N wave\n./wave\n": "gridengine",
	} {
		assert.Equal(t, want, st.Call[struct{ Definition string }](c, "launch/import", M{"text": script}).Definition, script)
	}
	refusal := c.Fail("invalid", "launch/import", M{"text": "#SBATCH -J 'wave\n#$ ls\n"}).Message
	assert.Contains(t, refusal, "a quote is not closed")
}

// A site's parsers need not know of the fields that identify a job.
func TestASiteKeepsItsOwnSlurmParsers(t *testing.T) {
	t.Parallel()
	c := st.NewHome(t).Serve()
	c.Define("site", `
extends = "slurm"
parsers.status.columns = ["jobId", "parent", "tasks", "nativeState", "reason", "status", "nodes", "owner", "workDir", "stdout", "stderr", "name"]
parsers.submit.pattern = 'job (?P<nativeId>\d+)'
parsers.history.columns = ["id", "words", "status", "nodes", "name"]
`)
	for command, row := range map[string]string{
		"status":  "7\t7\tN/A\tCOMPLETED\tNone\t0\tn1\tada\t/w\t/w/out\t/w/out\twave\n",
		"history": "7|COMPLETED|0:0|n1|wave\n",
	} {
		records := st.Call[struct{ Records []M }](c, "definition/parse", M{
			"name":    "site",
			"command": command,
			"stdout":  row,
		}).Records
		require.Len(t, records, 1)
		assert.Equal(t, "7", records[0]["nativeId"])
		assert.Equal(t, "completed", records[0]["state"])
		assert.Equal(t, "wave", records[0]["name"])
		assert.Nil(t, records[0]["foreign"])
	}
}
