//go:build unix

package jobscript

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/definitions/shell"
)

// A shell cannot trap a signal that it inherits as ignored, as under nohup. One that is caught here is not inherited.
func TestMain(m *testing.M) {
	for _, ignorable := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(ignorable) {
			signal.Notify(make(chan os.Signal, 1), ignorable)
		}
	}
	os.Exit(m.Run())
}

// awkward is text that a shell would change, or run, if it were not quoted.
const awkward = "a  'b' \"c\" $(touch injected) `touch injected` ${HOME} \\ * ~ é\xff\r\n#SBATCH --hold\n-- ;"

// testJob is a job that real shells run. A test changes its Spec, and then runs it.
type testJob struct {
	*testing.T
	Spec
	// root is the manager's directory, the inbox and the home folder. dir is the job's folder, and work is its cwd.
	root, dir, work string
	shell           []string
	// id is the native id of the next run, and env has more variables from the scheduler.
	id  string
	env []string
}

// inEachShell covers the /bin/sh of Debian, of Red Hat and of small containers.
func inEachShell(t *testing.T, test func(*testJob)) {
	t.Parallel()
	for _, name := range []string{"dash", "bash --posix", "busybox sh"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			command := strings.Fields(name)
			_, err := exec.LookPath(command[0])
			if err != nil && os.Getenv("SLIPWAY_TEST_ALL") == "" {
				t.Skipf("%s is not installed", name)
			}
			job := &testJob{T: t, shell: command, id: "1"}
			job.Spec = Spec{Folder: "job.x", NativeID: `"$ID"`, Shell: "/bin/sh"}
			job.moveTo(t.TempDir())
			test(job)
		})
	}
}

// moveTo puts all of the job's folders under root.
func (j *testJob) moveTo(root string) {
	j.root, j.dir, j.work = root, filepath.Join(root, Jobs, j.Folder), filepath.Join(root, "work")
	j.ManagerDirectory, j.Inbox = shell.Word(root), shell.Word(root)
	j.Directory, j.Cwd = shell.Word(j.dir), shell.Word(j.work)
	require.NoError(j, os.MkdirAll(j.work, 0o700))
}

func (j *testJob) write(path, text string) {
	require.NoError(j, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(j, os.WriteFile(path, []byte(text), 0o600))
}

// read returns a file in a folder, or "" if there is none.
func (j *testJob) read(folder, name string) string {
	data, _ := os.ReadFile(filepath.Join(folder, name))
	return string(data)
}

// stage writes the job's files, and the copy of the script that a scheduler would run. It returns the runtime's path.
func (j *testJob) stage() string {
	files, runtime := j.Render()
	for name, text := range files {
		j.write(filepath.Join(j.dir, name), text)
	}
	// A scheduler makes a new copy for each run. The last run may have left its own read-only.
	require.NoError(j, os.RemoveAll(filepath.Join(j.root, "spool")))
	j.write(filepath.Join(j.root, "spool"), files[Name])
	path := filepath.Join(j.root, runtime.Path())
	j.write(path, runtime.Text)
	return path
}

// outcome is what a run leaves.
type outcome struct {
	Journal
	// status and complaints are the script's exit status and output, which the scheduler gets.
	status         int
	complaints     string
	stdout, stderr string
}

// start runs a staged job to its end, as a scheduler would.
func (j *testJob) start() outcome {
	command := exec.Command(j.shell[0], append(j.shell[1:], filepath.Join(j.root, "spool"))...)
	command.Dir = "/"
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + j.root, "ID=" + j.id}, j.env...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	complaints, _ := command.CombinedOutput()
	var files []File
	for _, name := range JournalFiles {
		files = append(files, File{Data: []byte(j.read(j.dir, name))})
	}
	return outcome{
		Journal:    ReadJournal(files),
		status:     command.ProcessState.ExitCode(),
		complaints: string(complaints),
		stdout:     j.read(j.dir, "stdout"),
		stderr:     j.read(j.dir, "stderr"),
	}
}

// run stages and starts a job whose program is shell code.
func (j *testJob) run(code string, args ...string) outcome {
	j.Program = shell.Words(append([]string{"/bin/sh", "-c", code, "sh"}, args...)...)
	j.stage()
	ran := j.start()
	require.Empty(j, ran.complaints)
	return ran
}
