// Package launchertest has stand-ins for the launchers that only some centres have: PALS's mpiexec, aprun, jsrun and
// ibrun. Each is written from its manual. It refuses the options and layouts that the real one refuses, binds ranks
// as that does, and tells them their rank in its variables. The head of each script in src has the details.
//
// They start programs that were built with MPICH, through its Hydra. So unlike the real ones they also set PMI_RANK,
// and end a job as Hydra does. A node has four cores, which wrap around onto those of this machine.
package launchertest

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

// Install returns a folder for PATH that holds the launcher of the definition pals, aprun, jsrun or ibrun.
func Install(t testing.TB, name string) string {
	t.Helper()
	st.Need(t, "mpiexec.mpich", "taskset")
	program := name
	if name == "pals" {
		program = "mpiexec"
	}
	const install = `cd e2e/internal/launchertest/src && install -D -m 755 "$1.sh" "$0/$2" && install -m 755 common.sh "$0"`
	return st.Build(t, "launcher-"+name, "sh", "-c", install, "OUT", name, program)
}

// InstallTACCFilter returns a folder for PATH whose sbatch, salloc and srun refuse what TACC's do.
func InstallTACCFilter(t testing.TB) string {
	t.Helper()
	const install = `for name in sbatch salloc srun; do install -D -m 755 "$1" "$0/$name" || exit; done`
	return st.Build(t, "tacc-filter", "sh", "-c", install, "OUT", "e2e/internal/launchertest/src/tacc-filter.sh")
}
