package pydump

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheToolIsTakenFromTheEnvironmentOfTheProcess(t *testing.T) {
	folder, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Symlink("/bin/sh", filepath.Join(folder, "dumper")))
	process := exec.Command("cat")
	process.Dir, process.Env = folder, []string{"PATH=" + folder}
	input, err := process.StdinPipe()
	require.NoError(t, err)
	output, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	defer process.Wait() //nolint:errcheck // Its end does not matter.
	defer input.Close()
	// Linux shows the environment only once exec has finished.
	_, err = input.Write([]byte{0})
	require.NoError(t, err)
	_, err = output.Read([]byte{0})
	require.NoError(t, err)
	take := func(code string) ([]Thread, error) { return Take([]string{"dumper", "-c", code}, process.Process.Pid) }

	threads, err := take(`echo '[{"os_thread_id": null, "frames": [{"name": "work", "filename": "<string>", "line": 1}]},
		{"os_thread_id": '"$0"', "frames": [{"name": "<module>", "filename": "a.py", "line": 7}]}]'`)
	require.NoError(t, err)
	assert.Equal(t, []Thread{
		{ID: process.Process.Pid, Frames: []Frame{{"<module>", folder + "/a.py", 7}}},
		{Frames: []Frame{{"work", "<string>", 1}}},
	}, threads)

	_, err = take("echo Permission Denied >&2; exit 1")
	assert.ErrorContains(t, err, "dumper has failed (exit status 1): Permission Denied")
	_, err = take("echo Thread 1")
	assert.ErrorContains(t, err, "cannot be read")
	_, err = Take([]string{"no-such-dumper"}, process.Process.Pid)
	assert.ErrorIs(t, err, ErrNoTool)
}
