//go:build linux

package mpi

import (
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	"slipway/e2e/internal/launchertest"
	"slipway/e2e/internal/mpitest"
	"slipway/e2e/internal/rshtest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// placedRank is what a rank of testdata/programs/placed.c tells.
type placedRank struct {
	host        string
	cpus, bytes int
}

var placedLine = regexp.MustCompile(`^\[(\d+)\] rank (\d+) of (\d+) on (\S+) has (\d+) CPUs and (\d+) bytes\n$`)

// runPlaced runs a launch of placed.c. Its ranks must be one MPI job, have the right labels, and print all the output.
func runPlaced(t *testing.T, c *st.Client, launch M) (ranks []placedRank) {
	t.Helper()
	ran := c.RunJob(st.With(launch, M{"labelOutput": true}))
	require.Equal(t, "completed 0", ran.Job.End(), ran.Stdout+ran.Stderr)
	lines := st.SortedLines(ran.Stdout)
	require.NotEmpty(t, lines)
	for i, line := range lines {
		fields := placedLine.FindStringSubmatch(line)
		require.NotNil(t, fields, ran.Stdout)
		rank := strconv.Itoa(i)
		require.Equal(t, []string{rank, rank, strconv.Itoa(len(lines))}, fields[1:4], ran.Stdout)
		cpus, _ := strconv.Atoi(fields[5])
		bytes, _ := strconv.Atoi(fields[6])
		ranks = append(ranks, placedRank{fields[4], cpus, bytes})
	}
	return ranks
}

func hostsOf(ranks []placedRank) (hosts []string) {
	for _, rank := range ranks {
		hosts = append(hosts, rank.host)
	}
	return hosts
}

func needTwoCPUs(t *testing.T) {
	if runtime.NumCPU() < 2 {
		st.Missing(t, "this machine has one CPU")
	}
}

// byStandIn returns the keys of a launch on Slurm that uses pals, aprun or jsrun. Its setup tells the launcher of the
// nodes as that launcher's own scheduler would.
func byStandIn(t *testing.T, name string) M {
	return M{
		"launcher": name,
		"setup": "PATH=" + launchertest.Install(t, name) + `:$PATH
			printf '%s\n' n1 n1 n2 n2 >nodes
			export PBS_NODEFILE=$PWD/nodes LSB_MCPU_HOSTS='batch1 1 n1 4 n2 4'`,
	}
}

func byIbrun(t *testing.T, mode, module string) M {
	setup := fmt.Sprintf("%s\nexport TACC_MPI_GETMODE=%s PATH=%s:$PATH", module, mode, launchertest.Install(t, "ibrun"))
	return M{"launcher": "ibrun", "setup": setup}
}

func TestEachLauncherGivesRanksTheirNodesCoresAndInput(t *testing.T) {
	t.Parallel()
	needTwoCPUs(t)
	s := slurmtest.NewSite(t, nil)
	// This is more than Hydra forwards, and than srun buffers for a rank that does not read.
	const size = 8 << 20
	s.Write("my dir/in put", strings.Repeat("x", size))
	mpich := M{"program": mpitest.Program(t, "placed", "mpich")}
	openmpi := M{
		"program": mpitest.Program(t, "placed", "openmpi"),
		"env":     M{"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"},
	}
	intelProgram, intelModule := mpitest.Intel(t, "placed")
	intel := M{"program": intelProgram, "setup": intelModule}
	onePerNode := M{"resources": M{"ranks": 2, "nodes": 2, "threads": 2}}
	bound := M{"attributes": M{"bind": "core"}}
	rshModule := "PATH=" + rshtest.Install(t, "2.3.7") + ":$PATH"

	for name, way := range map[string]struct {
		launch     M
		bound      bool
		inputToAll bool
	}{
		"Hydra by default":       {launch: mpich},
		"Hydra, bound":           {launch: st.With(mpich, M{"launcher": "mpich"}, bound), bound: true},
		"Open MPI by default":    {launch: st.With(openmpi, onePerNode)},
		"Open MPI, bound":        {launch: st.With(openmpi, M{"launcher": "openmpi"}, onePerNode, bound), bound: true},
		"Intel MPI by default":   {launch: intel},
		"Intel MPI, bound":       {launch: st.With(intel, M{"launcher": "intelmpi"}, bound), bound: true},
		"Intel MPI by srun":      {launch: st.With(intel, M{"launcher": "srun"}), inputToAll: true},
		"Intel MPI by ibrun":     {launch: st.With(intel, byIbrun(t, "impi_hydra", intelModule))},
		"mpirun_rsh":             {launch: st.With(mpich, byMpirunRsh(t, "2.3.7"))},
		"mpirun_rsh under ibrun": {launch: st.With(mpich, byIbrun(t, "mvapich2_ssh", rshModule))},
		"PALS":                   {launch: st.With(mpich, byStandIn(t, "pals")), bound: true},
		"aprun":                  {launch: st.With(mpich, byStandIn(t, "aprun")), bound: true},
		"jsrun":                  {launch: st.With(mpich, byStandIn(t, "jsrun")), bound: true},
		"srun, without the environment": {
			launch:     st.With(mpich, M{"launcher": "srun", "attributes": M{"launcherOptions": []string{"--export=NONE"}}}),
			inputToAll: true,
		},
		// Behind env, the program does not lead to MPICH's own mpiexec.
		"PALS by default": {
			launch: M{"program": "env", "args": []any{mpich["program"]}, "setup": byStandIn(t, "pals")["setup"]},
			bound:  true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			ranks := runPlaced(t, slurmtest.LogIn(t, s.Cluster, nil).Client, st.With(M{
				"manager":   "slurm",
				"cwd":       s.Path("my dir"),
				"stdin":     "in put",
				"resources": M{"ranks": 4, "nodes": 2, "threads": 2},
			}, way.launch))
			for i, rank := range ranks {
				assert.Equal(t, []string{"n1", "n2"}[2*i/len(ranks)], rank.host, "rank %d", i)
				assert.GreaterOrEqual(t, rank.cpus, 2, "rank %d", i)
				if way.bound {
					assert.LessOrEqual(t, rank.cpus, 4, "rank %d has more than two cores of two hardware threads", i)
				}
				if i == 0 || way.inputToAll {
					assert.Equal(t, size, rank.bytes, "rank %d", i)
				} else {
					assert.Zero(t, rank.bytes, "rank %d", i)
				}
			}
		})
	}
}

func TestThreadsKeepTheirCoresWhereSlurmBindsTasks(t *testing.T) {
	t.Parallel()
	needTwoCPUs(t)
	cluster := slurmtest.Start(t, slurmtest.Options{Settings: []string{"TaskPlugin=task/affinity"}})
	c := slurmtest.LogIn(t, cluster, nil).Client
	launch := M{"manager": "slurm", "program": mpitest.Program(t, "placed", "mpich")}
	bySrun := M{"launcher": "srun", "attributes": M{"bind": "core"}}
	for _, test := range []struct {
		keys    M
		threads int
	}{{bySrun, 1}, {bySrun, 2}, {M{}, 2}} {
		resources := M{"resources": M{"ranks": 2, "nodes": 2, "threads": test.threads}}
		want := []placedRank{{"n1", test.threads, 0}, {"n2", test.threads, 0}}
		assert.Equal(t, want, runPlaced(t, c, st.With(launch, test.keys, resources)), test.keys)
	}
}

func TestIntelMPIFollowsTheSchedulersHostFile(t *testing.T) {
	s := slurmtest.Serve(t)
	program, module := mpitest.Intel(t, "placed")
	hosts := s.Write("hosts", "n1\nn2\nn2\nn2\n")
	for _, launcher := range []string{"mpiexec", "intelmpi"} {
		ranks := runPlaced(t, s.Client, M{
			"manager": "slurm", "program": program, "launcher": launcher, "setup": module,
			"env": M{"HYDRA_HOST_FILE": hosts}, "resources": M{"ranks": 4, "nodes": 2},
		})
		assert.Equal(t, []string{"n1", "n2", "n2", "n2"}, hostsOf(ranks), launcher)
	}
}

// The launchers report what they would do on a machine that hwloc makes up: eight cores of two hardware threads.
func TestBoundRanksGetCoresOfTheirOwn(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "mpiexec.mpich", "mpiexec.openmpi")
	for _, test := range []struct {
		launcher, bind string
		want           []string
	}{
		{"mpich", "core", []string{"0 binding: 1111110000000000", "1 binding: 0000001111110000"}},
		{"mpich", "hwthread", []string{"0 binding: 1110000000000000", "1 binding: 0001110000000000"}},
		{"openmpi", "core", []string{"[BB/BB/BB/../../../../..]", "[../../../BB/BB/BB/../..]"}},
		{"openmpi", "hwthread", []string{"[BB/B./../../../../../..]", "[../.B/BB/../../../../..]"}},
	} {
		attributes := M{"bind": test.bind}
		if test.launcher == "openmpi" {
			attributes["allowRoot"], attributes["launcherOptions"] = true, []string{"--display-map"}
		}
		ran := c.RunJob(M{
			"program": "true", "launcher": test.launcher, "attributes": attributes,
			"resources": M{"ranks": 2, "threads": 3},
			"env":       M{"HWLOC_SYNTHETIC": "package:1 core:8 pu:2", "HWLOC_THISSYSTEM": "1", "HYDRA_TOPO_DEBUG": "1"},
		})
		for _, want := range test.want {
			assert.Contains(t, ran.Stdout+ran.Stderr, want, "%s, bound to %s", test.launcher, test.bind)
		}
	}
}

func TestABindingOfTheUsersOwnStands(t *testing.T) {
	c := st.Serve(t)
	const code = `echo "${MV2_ENABLE_AFFINITY-unset} ${OMPI_MCA_hwloc_base_binding_policy-unset} ${I_MPI_PIN_DOMAIN-unset}"`
	c.Write("bin/mpiexec", "#!/bin/sh\n"+code+"\n")
	for _, test := range []struct {
		keys M
		want string
	}{
		{M{}, "0 none 9999\n"},
		{M{"resources": M{"ranks": 2}}, "unset unset unset\n"},
		{M{"attributes": M{"launcherOptions": []string{"--map-by", "socket:PE=2"}}}, "0 unset 9999\n"},
		{M{"env": M{"MV2_CPU_BINDING_POLICY": "hybrid", "I_MPI_PIN_DOMAIN": "socket"}}, "unset none socket\n"},
	} {
		launch := M{"program": "true", "setup": "PATH=$PWD/bin:$PATH", "resources": M{"ranks": 2, "threads": 9999}}
		assert.Equal(t, test.want, c.RunJob(st.With(launch, test.keys)).Stdout, test.keys)
	}
}

func TestInputReachesRankZeroFromAPipeOrAsTheOptionsSay(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "mpiexec.openmpi", "mpiexec.mpich")
	c.Write("in", "12345")
	count := st.Shell(`echo "$SLIPWAY_RANK $(wc -c)"`, M{"resources": M{"ranks": 2}})
	ran := st.Completes(c, st.With(count, M{
		"launcher": "openmpi", "stdin": "in",
		"attributes": M{"allowRoot": true, "launcherOptions": []string{"--stdin", "1"}},
	}))
	assert.Equal(t, []string{"0 0\n", "1 5\n"}, st.SortedLines(ran.Stdout))

	st.Completes(c, st.Shell("mkfifo pipe"))
	ran = st.Completes(c, st.With(count, M{
		"launcher": "mpich", "stdin": "pipe", "setup": "head -c 3000000 /dev/zero >pipe 2>/dev/null &",
	}))
	assert.Equal(t, []string{"0 3000000\n", "1 0\n"}, st.SortedLines(ran.Stdout))

	ran = c.RunJob(st.With(count, M{"launcher": "mpich", "stdin": "in", "setup": "rm in"}))
	assert.Equal(t, "failed 1", ran.Job.End())
	assert.Contains(t, ran.Stderr, "cannot read the input file "+c.Path("in"))
}

func TestRanksAreProfiledAndDebuggedUnderTheLaunchersOfCentres(t *testing.T) {
	t.Parallel()
	st.Need(t, "valgrind")
	cluster := slurmtest.Start(t, slurmtest.Options{})
	_, intelModule := mpitest.Intel(t, "placed")
	for name, keys := range map[string]M{
		"pals":  byStandIn(t, "pals"),
		"aprun": byStandIn(t, "aprun"),
		"jsrun": byStandIn(t, "jsrun"),
		"ibrun": byIbrun(t, "impi_hydra", intelModule),
	} {
		t.Run(name, func(t *testing.T) {
			c := slurmtest.LogIn(t, cluster, nil).Client
			keys := st.With(keys, M{"manager": "slurm", "resources": M{"ranks": 2, "nodes": 2}})
			ran := st.Completes(c, st.With(keys, M{"program": "true", "profile": M{"tool": "callgrind"}}))
			type thread struct{ Rank int }
			report := st.Call[struct{ Threads []thread }](c, "profile/report", M{"id": ran.Job.ID})
			assert.Equal(t, []thread{{0}, {1}}, report.Threads)

			session := debugtest.BeginLaunch(c, "mpich", "ranks.c", 2, keys)
			session.RunTo("second")
			session.Stops("breakpoint", 0, 1)
			assert.Equal(t, "rank 1 on n2", session.Threads()[1].Name)
			session.Do("disconnect", nil)
			assert.Equal(t, "cancelled", c.Wait(session.Job).State)
		})
	}
}

// Their job scripts run on a service node.
func TestAprunAndJsrunStartEvenOneRank(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t, slurmtest.Options{})
	for name, variable := range map[string]string{"aprun": "ALPS_APP_PE", "jsrun": "JSM_NAMESPACE_RANK"} {
		s := slurmtest.LogIn(t, cluster, M{"launcher": name})
		ran := st.Completes(s.Client, slurmtest.Shell("printenv "+variable, M{"setup": byStandIn(t, name)["setup"]}))
		assert.Equal(t, "0\n", ran.Stdout, name)
	}
}
