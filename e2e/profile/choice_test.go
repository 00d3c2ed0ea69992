//go:build linux

package profile

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// forbiddenPerf answers as perf does where perf_event_paranoid is 3.
const forbiddenPerf = `#!/bin/sh
[ "$1" != --version ] || exec echo perf version 6.1
echo 'Error:' >&2
echo 'Access to performance monitoring and observability operations is limited.' >&2
exit 255
`

func TestTheBestProfilerThatWorksIsChosen(t *testing.T) {
	t.Parallel()
	st.Need(t, "make", "cc", "gprof", "valgrind")
	h := st.NewHome(t)
	h.Write("spin.c", "void spin(void) {}\nint main(void) { spin(); }\n")
	require.NoError(t, exec.Command("cc", "-g", "-o", h.Path("spin"), h.Path("spin.c")).Run())
	require.NoError(t, os.Chmod(h.Write("site/perf", forbiddenPerf), 0o700))
	h.Write("slipway.toml", "[launch.spin]\nprogram = './spin'\nsetup = 'PATH=$PWD/site:/usr/bin:/bin'\n")

	// Without a Makefile, nothing can be built for gprof.
	ran := h.Run("profile", "--top", "0", "spin")
	require.Zero(t, ran.Code, ran.Stderr)
	assert.Regexp(t, `callgrind was chosen\. .*fifty times slower`, ran.Stderr)
	assert.Regexp(t, `perf cannot be used .*perf_event_paranoid`, ran.Stderr)
	assert.Contains(t, ran.Stderr, "gprof needs its own build")
	assert.Contains(t, ran.Stderr, "profiling with callgrind")
	assert.Regexp(t, `\nspin .* spin\.c:1\n`, ran.Stdout)

	h.Write("Makefile", "spin: spin.c\n\t$(CC) -o spin spin.c\n")
	assert.Contains(t, h.Run("profile", "--dry-run", "spin").Stdout, "-pg")
	c := h.Serve()
	launch := M{"program": "./spin", "setup": "PATH=$PWD/site:/usr/bin:/bin", "profile": M{}}
	job := st.Completes(c, launch).Job
	assert.Equal(t, "gprof", st.Call[struct{ Profiler string }](c, "job/get", M{"id": job.ID}).Profiler)
	assert.Equal(t, 1.0, reportOf(c, job.ID).region("spin").Calls)

	refusal := h.Run("profile", "-O", "frequency=99", "spin").Stderr
	assert.Contains(t, refusal, "profile.tool: must name the profiler that the settings are for: ")
}
