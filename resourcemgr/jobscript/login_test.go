//go:build unix

package jobscript

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inBash is inEachShell for a job whose login shell is bash.
func inBash(t *testing.T, test func(*testJob)) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	inEachShell(t, func(j *testJob) {
		j.Shell = "bash"
		test(j)
	})
}

func TestAProfileMayEndInAnotherShell(t *testing.T) {
	inBash(t, func(j *testJob) {
		j.write(filepath.Join(j.work, "in"), "touch injected\n")
		j.write(filepath.Join(j.root, ".bashrc"), "load() { export LOADED=$1; }\nexec sh\n")
		j.write(filepath.Join(j.root, ".profile"), "export UNREAD=1\n")
		j.write(filepath.Join(j.root, ".bash_profile"),
			"echo noise; read -r answer; export SITE=$(exec echo here)$#\n. ~/.bashrc\nSHELL=/bin/sh exec /bin/sh -l\n")
		j.Stdin, j.Setup = "in", []string{"load gcc", "exec 2>errors"}
		ran := j.run(`echo "$SITE $LOADED $UNREAD"; cat; echo warning >&2`)
		require.Equal(j, &End{}, ran.End, ran.stderr)
		assert.Equal(j, "here0 gcc \ntouch injected\n", ran.stdout)
		assert.Equal(j, "warning\n", j.read(j.work, "errors"))
		assert.NoFileExists(j, filepath.Join(j.work, "injected"))
	})
}

func TestSetupMayReadABashrcThatEndsInAnotherShell(t *testing.T) {
	inBash(t, func(j *testJob) {
		j.write(filepath.Join(j.root, ".bashrc"), "export TIMES=x$TIMES\nexec sh\n")
		j.write(filepath.Join(j.root, ".profile"), ". ~/.bashrc\n")
		j.Setup = []string{"source ~/.bashrc"}
		assert.Equal(j, "xx\n", j.run("echo $TIMES").stdout)
	})
}

func TestAProfileThatEndsTheShellIsNamed(t *testing.T) {
	inBash(t, func(j *testJob) {
		j.write(filepath.Join(j.root, ".profile"), "sh; exit\n")
		j.Setup = []string{"true"}
		ran := j.run("echo ran")
		assert.Equal(j, &End{InSetup: true}, ran.End)
		assert.Regexp(j, "^slipway: the login profile on .* ends the shell", ran.stderr)
	})
}

// conda stands in for that tool. As there, only the function can activate, and it puts an environment in the place
// that the active one has in PATH.
const conda = `#!/bin/sh
case "$*" in
"shell.bash hook" | "shell.posix hook")
	echo 'conda() { case $1 in activate) eval "$('"$0"' shell.posix "$@")" ;; *) '"$0"' "$@" ;; esac; }'
	echo conda activate base ;;
"shell.posix activate "*)
	if [ "${CONDA_SHLVL:-0}" = 0 ]; then PATH=/$3/bin:$PATH; else PATH=$(echo "$PATH" | sed "s|$CONDA_PREFIX/|/$3/|"); fi
	echo "export PATH='$PATH' CONDA_PREFIX=/$3 CONDA_SHLVL=$((CONDA_SHLVL + 1))" ;;
--version) echo conda 1 ;;
*) echo "Run 'conda init' first" >&2 && exit 1 ;;
esac
`

func TestSetupCanActivateACondaEnvironment(t *testing.T) {
	inBash(t, func(j *testJob) {
		program := filepath.Join(j.root, "conda/bin/conda")
		j.write(program, conda)
		require.NoError(j, os.Chmod(program, 0o700))
		block := func(shell string) string {
			return "# >>> conda initialize >>>\n__conda_setup=\"$('" + program + "' 'shell." + shell + "' 'hook')\"\n" +
				"eval \"$__conda_setup\"\n# <<< conda initialize <<<\n"
		}
		const guard = "case $- in *i*) ;; *) return ;; esac\n"
		inPath := "PATH=" + filepath.Dir(program) + ":" + os.Getenv("PATH")
		active := []string{"PATH=/mine/bin:" + os.Getenv("PATH"), "CONDA_PREFIX=/mine", "CONDA_SHLVL=1"}
		j.write(filepath.Join(j.root, ".profile"), ". ~/.bashrc\n")
		for name, test := range map[string]struct {
			bashrc, zshrc, setup, want string
			env                        []string
		}{
			"behind the guard":  {bashrc: guard + block("bash")},
			"for zsh":           {zshrc: block("zsh")},
			"in PATH":           {env: []string{inPath}},
			"by its variable":   {env: []string{"CONDA_EXE=" + program}},
			"with base active":  {bashrc: block("bash")},
			"with one more":     {bashrc: block("bash"), env: active},
			"after another use": {env: []string{inPath}, setup: "conda --version; echo $CONDA_PREFIX", want: "conda 1\n\n"},
		} {
			j.write(filepath.Join(j.root, ".bashrc"), test.bashrc)
			j.write(filepath.Join(j.root, ".zshrc"), test.zshrc)
			require.NoError(j, os.RemoveAll(j.dir))
			j.env, j.Setup = test.env, []string{test.setup + "\nconda activate solver"}
			ran := j.run(`echo "${PATH%%:*}"`)
			assert.Equal(j, test.want+"/solver/bin\n", ran.stdout+ran.stderr, name)
		}
	})
}

func TestAUserWithoutCondaGetsNoStub(t *testing.T) {
	if _, err := exec.LookPath("conda"); err == nil {
		t.Skip("conda is installed")
	}
	inEachShell(t, func(j *testJob) {
		j.Setup = []string{"command -v conda || echo none"}
		assert.Equal(j, "none\n", j.run("true").stdout)
	})
}
