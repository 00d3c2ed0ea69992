//go:build linux

package wrapper

import (
	"debug/elf"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

// pinning becomes its program, on the first core that it may use.
const pinning = `core=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
exec taskset -c "$core" "$@"
`

// forking stays as its program's parent, and passes on only what MPICH needs.
const forking = `env -i PATH="$PATH" $(env | grep -E '^(PMI|MPI|UCX)') "$@"
status=$?
echo "after $status"
exit $status
`

// wrapping is a kind of wrapper, in one test's home.
type wrapping struct {
	*st.Client
	name    string
	wrapper []string
	// program is ranks.c, by the name that it has within the wrapper.
	program string
}

// underEachWrapper runs a test for a wrapper that execs, one that forks, and a container.
func underEachWrapper(t *testing.T, test func(*testing.T, wrapping)) {
	t.Parallel()
	for _, name := range []string{"pinning", "forking", "container"} {
		t.Run(name, func(t *testing.T) { test(t, newWrapping(t, name)) })
	}
}

func newWrapping(t *testing.T, name string) wrapping {
	st.Need(t, "mpiexec.mpich", "taskset")
	w := wrapping{Client: st.Serve(t), name: name, program: debugtest.Program(t, "mpich", "ranks.c")}
	switch name {
	case "pinning":
		w.wrapper = []string{"sh", w.Write("pin it.sh", pinning)}
	case "forking":
		w.wrapper = []string{"sh", w.Write("fork.sh", forking)}
	default:
		w.contain(t)
	}
	return w
}

// contain makes a container with its own pids, and without gdb. Its program has the path of another file on the node.
// An absolute link leads to the program's dynamic linker, as in Debian, and the node has neither of the two.
func (w *wrapping) contain(t *testing.T) {
	st.Need(t, "bwrap")
	gdb, err := exec.LookPath("gdb")
	require.NoError(t, err)
	library := st.Build(t, "libtwice.so", "gcc", "-g", "-shared", "-fPIC", "-o", "OUT", debugtest.Source("libtwice.c"))
	built := st.Build(t, "contained-ranks", "mpicc.mpich", "-g", "-Wl,--dynamic-linker=/opt/ld.so",
		"-o", "OUT", debugtest.Source("ranks.c"), library)
	w.program = "/usr/bin/yes"
	w.wrapper = []string{
		"bwrap", "--unshare-pid", "--bind", "/", "/", "--dev-bind", "/dev", "/dev", "--proc", "/proc",
		"--tmpfs", "/opt", "--ro-bind", dynamicLinker(t), "/opt/real/ld.so", "--symlink", "/opt/real/ld.so", "/opt/ld.so",
		"--ro-bind", built, w.program, "--ro-bind", built, "/opt/ranks", "--ro-bind", "/dev/null", gdb,
		// UCX's default shares memory by pid, and over its TCP, MPICH's MPI_Finalize can hang.
		"--setenv", "UCX_TLS", "sysv,self",
	}
}

func dynamicLinker(t *testing.T) string {
	file, err := elf.Open("/bin/sh")
	require.NoError(t, err)
	defer file.Close()
	name, err := io.ReadAll(file.Section(".interp").Open())
	require.NoError(t, err)
	path, err := filepath.EvalSymlinks(strings.TrimRight(string(name), "\x00"))
	require.NoError(t, err)
	return path
}

// launch runs ranks.c on two ranks.
func (w wrapping) launch(more ...M) M {
	return st.With(M{"program": w.program, "wrapper": w.wrapper, "launcher": "mpich", "resources": M{"ranks": 2}}, more...)
}
