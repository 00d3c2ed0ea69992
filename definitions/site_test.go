package definitions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
)

func loadSite(t *testing.T, text string) *definitions.Definition {
	t.Helper()
	d, err := catalogOver(folderWith(t, map[string]string{"site.toml": text})).Load("site")
	require.NoError(t, err)
	return d
}

func parseOne(t *testing.T, d *definitions.Definition, command, output string) definitions.Record {
	t.Helper()
	records, err := d.Parse(command, output, "", 0)
	require.NoError(t, err)
	require.Len(t, records, 1)
	return records[0]
}

func TestForeignHoldsOnlyWhileJobsKeepTheirTag(t *testing.T) {
	const untagged = "1^RUN^-^-^n01^/logs/1.out^-^/home/alice^alice^Dec  5 17:16^./wave^1^wave\n"
	for change, foreign := range map[string]bool{
		``: true,
		`commands.submit.argv = ["bsub", "-P", "x", "-o", "{{.values.log}}"]`: true,
		`commands.submit.argv = ["bsub", "-o", "/logs/%J.out"]`:               false,
		`commands.submit.argv = ["site-bsub", "-o", "{{.values.log}}"]`:       false,
		`values.log = "/logs/%J.out"`:                                         false,
		`parsers.status.fields.tag = "{{.name}}"`:                             false,
		"values.log = '/logs/%J.out'\nparsers.status.fields.foreign = 'true'": true,
	} {
		d := loadSite(t, "extends = 'lsf'\n"+change)
		assert.Equal(t, foreign, parseOne(t, d, "status", untagged).Foreign, change)
	}
}

func TestLSFWithoutTheFieldsThatIdentifyAJob(t *testing.T) {
	record := parseOne(t, loadSite(t, "extends = 'lsf'"), "status", "1^RUN^-^-^n01^/logs/1.out^-^/home/alice^a^b^c\n")
	assert.Equal(t, []any{"running", "a^b^c", "", false}, []any{record.State, record.Name, record.Stamp, record.Foreign})
}

func TestAScriptBringsTheBuiltInOnesThatItRuns(t *testing.T) {
	d := toyWith(t, `files = ["gridengine-query.sh", "openlava-status.sh"]`)
	assert.Contains(t, d.FileContents(), "gridengine-history.awk")
	assert.Contains(t, d.FileContents(), "openlava-history.sh")
}

func TestScriptsThatRequeueThemselves(t *testing.T) {
	for name, scripts := range map[string]map[string]bool{
		"slurm": {
			"scontrol requeue $SLURM_JOB_ID":                      true,
			"#SBATCH --requeue=expedite":                          true,
			"/usr/bin/scontrol -Q requeuehold 1":                  true,
			"#SBATCH --requeue\nscontrol show job\necho requeued": false,
		},
		"lsf": {
			"brequeue $LSB_JOBID":               true,
			"#!/bin/sh\n#BSUB -n 2 -Q \"42\"\n": true,
			"#BSUB -q short\ngrep -Q x":         false,
		},
		"gridengine": {
			"qmod -rj $JOB_ID":       true,
			"qmod -cj 1\nrm -r work": false,
		},
	} {
		d := loadSite(t, "extends = '"+name+"'")
		for script, requeues := range scripts {
			assert.Equal(t, requeues, d.SelfRequeue.Matches(script), script)
		}
	}
}

// The texts follow LSF's manual.
func TestTheReportOfAnLSFJob(t *testing.T) {
	const (
		rule     = "------------------------------------------------------------\n"
		head     = "Your job looked like:\n\n" + rule + "# LSBATCH: User input\n./wave\n" + rule + "\n"
		timeout  = "TERM_RUNLIMIT: job killed after reaching LSF run time limit.\nExited with exit code 140."
		memory   = "TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.\nExited with signal termination: 9."
		tail     = "\n\nResource usage summary:\n\n    CPU time :    0.08 sec.\n"
		requeued = "TERM_REQUEUE_OWNER: job killed and requeued by owner.\nExited with exit code 130."
	)
	d := loadSite(t, "extends = 'lsf'")
	for ending, want := range map[string][2]string{
		"Successfully completed.":                                      {},
		"Exited with exit code 3.":                                     {},
		"TERM_OWNER: job killed by owner.\nExited with exit code 130.": {"cancelled", ""},
		timeout:  {"failed", "timeout"},
		memory:   {"failed", "outOfMemory"},
		requeued: {"queued", ""},
		requeued + tail + head + "Successfully completed.": {},
	} {
		record := parseOne(t, d, "forgotten", head+ending+tail)
		assert.Equal(t, want, [2]string{record.State, record.Reason}, ending)
	}

	// The tasks of a script's array may share one file.
	shared := "Subject: Job 12[3]: <wave[1-4]> Exited\n\n" + head + timeout + tail + "Exited.\n" +
		"Subject: Job 12[4]: <wave[1-4]> Exited\n\n" + head + memory + tail
	record, err := d.ReadLog([]byte(shared), "12[3]")
	require.NoError(t, err)
	assert.Equal(t, "timeout", record.Reason)
}

// volclava may start any other job before those that it waits for.
func TestAScriptThatWaitsGoesToVolclavaAsAnArrayOfOne(t *testing.T) {
	variables := definitions.Variables{Name: "next", AsScript: true, AfterSuccess: []definitions.Reference{{NativeID: "7"}}}
	scope, err := loadSite(t, "extends = 'openlava'").Scope(variables)
	require.NoError(t, err)
	command, err := scope.ScriptCommand(func(string) string { return "" })
	require.NoError(t, err)
	assert.EqualValues(t, "next[1]", command.Argv[len(command.Argv)-1])
}
