//go:build linux

package profile

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// standInTAU makes the files of an installation, whose compiler wrapper reads its arguments
// again as the real one does, and returns the setup that puts it in PATH.
func standInTAU(h *st.Home) string {
	for variant, compilers := range map[string]string{
		"-pthread":      "gcc g++",
		"-mpi":          "gcc g++",
		"-mpi-pthread":  "gcc g++",
		"-papi-mpi-pdt": "gcc g++",
		"-icpc-mpi":     "/opt/intel/icc /opt/intel/icpc",
	} {
		c, cxx, _ := strings.Cut(compilers, " ")
		h.Write(h.State+"/tau/lib/Makefile.tau"+variant, "FULL_CXX="+cxx+"\nFULL_CC="+c+"\n")
		h.Write(h.State+"/tau/lib/shared"+variant+"/libTAU.so", "")
	}
	h.Write(h.State+"/tau/lib/shared-disable/libTAU.so", "")
	for name, code := range map[string]string{
		"tau_cc.sh":  `shift 2; eval "exec cc $*"`,
		"tau_exec":   "exit 0",
		"tau-config": "echo BASEDIR=" + h.State + "/tau",
	} {
		require.NoError(h.T, os.Chmod(h.Write(h.State+"/tau/bin/"+name, "#!/bin/sh\n"+code+"\n"), 0o700))
	}
	return "PATH=" + h.State + "/tau/bin:$PATH"
}

func TestTAUVariantsAreChosenByFeatures(t *testing.T) {
	t.Parallel()
	c := st.NewHome(t).Serve()
	base, lib := M{"program": "./pi", "build": M{}, "setup": standInTAU(c.Home)}, c.State+"/tau/lib/"
	for _, example := range []struct {
		profile, more M
		variant       string
	}{
		{M{"compiler": "gcc"}, nil, "mpi"},
		{M{"compiler": "ICPC"}, M{"resources": M{"ranks": 4}}, "icpc-mpi"},
		{M{"features": "serial"}, nil, "pthread"},
		{nil, M{"resources": M{"ranks": 2, "threads": 4}}, "mpi-pthread"},
		{M{"metrics": []string{"TIME", "PAPI_L1_DCM"}}, nil, "papi-mpi-pdt"},
		{nil, M{"env": M{"TAU_MAKEFILE": lib + "Makefile.tau-icpc-mpi"}}, "icpc-mpi"},
		{M{"makefile": lib + "Makefile.tau-pthread"}, nil, "pthread"},
	} {
		steps := resolve(c, st.With(base, example.more, M{"profile": st.With(M{"tool": "tau"}, example.profile)}))
		link := []string{
			"tau_cxx.sh",
			"-tau_makefile=" + lib + "Makefile.tau-" + example.variant,
			"-tau_options=-optCompInst -optNoRevert -optQuiet",
			"-no-pie",
			"...",
		}
		assert.Equal(t, link, steps.Compilers["cxx"].Link)
		assert.Contains(t, steps.Processes[0].Argv, "./Debug__tau-"+example.variant+"/pi")
	}
	none := c.Fail("invalid", "job/submit", M{
		"launch": st.With(base, M{"profile": M{"tool": "tau", "features": "cupti"}}),
	})
	assert.Regexp(t, `(?s)no installed variant has cupti.*Makefile.tau-icpc-mpi \(icpc, mpi, icc\).*Makefile.tau-pthread \(serial, pthread, g\+\+, gcc, threads\)`, none.Message)

	threaded := st.With(base, M{"resources": M{"threads": 2}, "profile": M{"tool": "tau", "compiler": "icpc"}})
	refusal := c.Fail("invalid", "launch/resolve", M{"launch": threaded}).Message
	assert.Contains(t, refusal, "no installed variant has icpc and threads")
	for feature, warnings := range map[string]int{"icpc": 1, "pthread": 0} {
		launch := st.With(base, M{"build": M{"flags": "-fopenmp"}, "profile": M{"tool": "tau", "features": feature}})
		assert.Len(t, resolve(c, launch).Warnings, warnings, feature)
	}

	c.Do("manager/add", M{"name": "site", "definition": "local", "setup": base["setup"]})
	params := M{"name": "tau", "manager": "site"}
	choices := st.Call[struct{ Choices map[string][]string }](c, "definition/choices", params).Choices
	assert.Len(t, choices["profile.makefile"], 5)
	preview := st.Call[struct{ Script string }](c, "job/preview", M{
		"launch": st.With(base, M{"profile": M{"tool": "tau"}}),
	})
	assert.Contains(t, preview.Script, "./Debug__tau-VARIANT/pi")
}

func TestTAUOptions(t *testing.T) {
	t.Parallel()
	c := st.NewHome(t).Serve()
	base := M{"program": "./vectorAdd", "setup": standInTAU(c.Home)}
	selected := resolve(c, st.With(base, M{
		"build": M{},
		"profile": M{
			"tool":          "tau",
			"loops":         "void solve#",
			"exclude":       "tiny",
			"trace":         true,
			"metrics":       []string{"TIME", "CPU_TIME"},
			"callPathDepth": 3,
		},
	}))
	options := "-tau_options=-optPDTInst -optNoRevert -optQuiet -optTauSelectFile=" +
		c.Path("Debug__tau-papi-mpi-pdt/.slipway/files/select.tau")
	assert.Equal(t, options, selected.Compilers["fortran"].Compile[2])
	selection := "BEGIN_EXCLUDE_LIST\ntiny\nEND_EXCLUDE_LIST\n" +
		"BEGIN_INSTRUMENT_SECTION\nloops routine=\"void solve#\"\nEND_INSTRUMENT_SECTION\n"
	assert.Contains(t, selected.Build[0].Input, selection)
	assert.Equal(t, map[string]string{
		"PROFILEDIR": selected.Data, "TAU_PROFILE": "1", "TAU_CALLPATH": "1", "TAU_CALLPATH_DEPTH": "3",
		"TAU_METRICS": "TIME,CPU_TIME", "TAU_TRACE": "1", "TRACEDIR": selected.Data + "/raw",
	}, selected.Processes[0].Env)

	excluding := st.With(base, M{"build": M{}, "profile": M{"tool": "tau", "exclude": "tiny"}})
	assert.Contains(t, fmt.Sprint(resolve(c, excluding).Warnings), "only from MPI_Init on")

	for want, launch := range map[string]M{
		"tau_exec -T serial -XrunTAU-cupti-icpc -cuda ./vectorAdd": {"profile": M{
			"tool":    "tau-exec",
			"binding": "cupti-icpc",
			"cuda":    true,
		}},
		"tau_exec -T serial,pthread ./vectorAdd": {"profile": M{"tool": "tau-exec"}},
		"mpiexec -n 4 tau_exec -T mpi -ebs ./vectorAdd": {
			"profile":   M{"tool": "tau-exec", "sampling": true},
			"resources": M{"ranks": 4},
		},
	} {
		assert.Equal(t, want, strings.Join(resolve(c, st.With(base, launch)).Processes[0].Argv, " "))
	}
	absent := c.Fail("unsupported", "job/submit", M{"launch": M{
		"program": "true",
		"setup":   "PATH=/usr/bin:/bin",
		"profile": M{"tool": "tau-exec"},
	}})
	assert.Contains(t, absent.Message, "tau_exec is not in PATH; load TAU with modules or setup")
}

func TestTextSurvivesCompilersThatDoNotQuote(t *testing.T) {
	t.Parallel()
	st.Need(t, "make", "cc")
	c := st.NewHome(t).Serve()
	c.Write("hello.c", st.GreeterSource)
	c.Write("my file.c", st.GreeterSource)
	base := M{"program": "./hello", "setup": standInTAU(c.Home), "profile": M{"tool": "tau", "compiler": "icc"}}
	st.Completes(c, st.With(base, M{"build": M{
		"only":    true,
		"command": `cc -o hello hello.c '-DGREETING="a  \"b\"; $(touch c) *"'`,
	}}))
	// It finds the variant that was built, though it would choose another.
	ran := st.Completes(c, st.With(base, M{"profile": M{"tool": "tau"}}))
	assert.Equal(t, "a  \"b\"; $(touch c) *\n", ran.Stdout)
	assert.Empty(t, ran.Build)
	build := c.RunJob(st.With(base, M{"build": M{"command": `cc "my file.c"`}})).Build
	assert.Contains(t, build, "my file.c has a character that this tool's compilers misread")
}

func TestACompileErrorIsNotHiddenByAnEarlierObject(t *testing.T) {
	t.Parallel()
	st.Need(t, "cc")
	c := st.NewHome(t).Serve()
	launch := M{
		"program": "./a.out",
		"build":   M{"command": "cc src/a.c"},
		"setup":   standInTAU(c.Home),
		"profile": M{"tool": "tau"},
	}
	// Asked to compile and link, the real wrapper goes on after an error.
	c.Write(c.State+"/tau/bin/tau_cc.sh", "#!/bin/sh\n[ $# -gt 2 ] || exit 0\ncc -c src/a.c\ncc a.o\n")
	require.NoError(t, os.Chmod(c.State+"/tau/bin/tau_cc.sh", 0o700))
	c.Write("src/a.c", "int main(void) { return 0; }\n")
	st.Completes(c, launch)
	c.Write("src/a.c", "int x = ;\n")
	assert.Equal(t, "build", c.RunJob(launch).Job.Reason)
}

// TAU is in no package registry, so CI passes over this too.
func TestOnRealTAU(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("tau_cc.sh"); err != nil {
		t.Skip("TAU is not in PATH")
	}
	c := st.NewHome(t).Serve()
	profile := M{"tool": "tau", "exclude": "energy", "metrics": []string{"TIME", "CPU_TIME"}}
	launch := heat(c.Home, "project", profile, M{"args": []string{"100"}})
	id := st.Completes(c, launch).Job.ID
	all := reportOf(c, id)
	assert.Equal(t, []int{0, 1}, all.ranks())
	assert.Equal(t, 10.0, all.region("relax").Calls)
	assert.Equal(t, 2.0, all.region("MPI_Reduce").Calls)
	assert.Equal(t, 0.0, all.region("energy").Calls)
	place := fmt.Sprint(all.region("relax").File, ":", all.region("relax").Line)
	assert.Equal(t, c.Path("project/src/relax.cpp")+":4", place)
	assert.Contains(t, all.Edges, struct{ Caller, Callee string }{"step", "relax"})
	assert.Equal(t, "CPU_TIME", st.Call[report](c, "profile/report", M{"id": id, "metric": "cpu time"}).Metric)

	id = st.Completes(c, st.With(launch, M{"build": M{}, "profile": M{"tool": "tau-exec"}})).Job.ID
	assert.InDelta(t, 2, reportOf(c, id).region("MPI_Reduce").Calls, 0)
}
