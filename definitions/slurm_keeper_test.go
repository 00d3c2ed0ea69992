//go:build linux

package definitions_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// slurmHooks runs code after the hooks of slurm-keeper.sh. tools holds the shell code of Slurm's commands.
func slurmHooks(t *testing.T, tools map[string]string, code string) string {
	t.Helper()
	folder := t.TempDir()
	for tool, text := range tools {
		require.NoError(t, os.WriteFile(filepath.Join(folder, tool), []byte("#!/bin/sh\n"+text+"\n"), 0o700))
	}
	command := exec.Command("sh", "-c", `. builtin/slurm-keeper.sh; cd "$0"; slipway_dir=$0; `+code, folder)
	command.Env = []string{"PATH=" + folder + ":" + os.Getenv("PATH")}
	return outputOf(command)
}

func TestSlurmTellsWhatEachNodeOfAnAllocationHas(t *testing.T) {
	const scontrol = `case $* in
		*'hostnames n[1-2]') printf '%s\n' n1 n2 ;;
		*'hostnames n3') echo n3 ;;
		*hostnames*) printf '%s\n' n1 n2 n3 ;;
		*) printf '%s\n' '   JOB_GRES=gpu:3' '     Nodes=n[1-2] CPU_IDs=0-3 Mem=4000 GRES=' \
			'     Nodes=n3 CPU_IDs=0,2 Mem=512 GRES=gpu:a100:2(IDX:0-1),gpu:1(IDX:3),nic:1(IDX:0)' ;;
		esac`
	listed := slurmHooks(t, map[string]string{"scontrol": scontrol},
		`SLURM_JOB_NODELIST='n[1-3]' SLURM_JOB_CPUS_PER_NODE='4(x2),2' SLURMD_NODENAME=n2; slipway_nodes`)
	assert.Equal(t, "n2 4 0 4000\nn1 4 0 4000\nn3 2 3 512\n", listed)
}

func TestAStepIsTriedAgainOnlyWhileSlurmMayYetTakeIt(t *testing.T) {
	const refusal = "srun: error: Unable to create step for job 2: "
	for words, want := range map[string]string{
		refusal + "Memory required by task is not available":                                      "2 tries\n",
		"srun: error: Unable to confirm allocation for job 2: Unable to contact slurm controller": "2 tries\n",
		refusal + "Job/step already completing or completed":                                      "neverStarted\n1 tries\n",
		refusal + "More processors requested than permitted":                                      "1 tries\n",
		"slurmstepd: error: Detected 1 oom-kill event(s) in StepId=2.0.":                          "outOfMemory\n1 tries\n",
	} {
		tools := map[string]string{
			"srun":  `echo >>tries; [ -e refused ] && exit; : >refused; echo '` + words + `' >&2; exit 1`,
			"sleep": "",
		}
		const code = `slipway_blame() { echo "$1"; }; slipway_start_step n1 true 2>/dev/null; echo $(wc -l <tries) tries`
		assert.Equal(t, want, slurmHooks(t, tools, code), words)
	}
}

func TestSbatchWithinAnAllocationPassesOnNoneOfTheJobsShare(t *testing.T) {
	tools := map[string]string{"sbatch": `echo "$*" $(env | grep '^SLURM_\|keeper/bin' | sort)`}
	files, err := filepath.Abs("builtin")
	require.NoError(t, err)
	code := `slipway_files='` + files + `' slipway_keeper=$PWD/keeper
		. "$OLDPWD/internal/keeper/keeper-hooks.sh"; . "$slipway_files/slurm-keeper.sh"
		slipway_keeper_start
		export PATH="$slipway_keeper/bin:$PATH:$slipway_keeper/bin" SLURM_OVERLAP=1 SLURM_MEM_PER_NODE=0
		SLURM_HOSTFILE=$PWD/keeper.hosts SLURM_TASK_PROLOG=$PWD/keeper.prolog.3 sbatch 'a  b'
		SLURM_HOSTFILE=mine SLURM_TASK_PROLOG=mine sbatch c`
	assert.Equal(t, "a  b\nc SLURM_HOSTFILE=mine SLURM_TASK_PROLOG=mine\n", slurmHooks(t, tools, code))
}
