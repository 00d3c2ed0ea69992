package jobscript

import (
	"path"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/shell"
)

// LoginArgv returns a command that runs setup code in a login shell other than csh, as runtime/login.sh does in a job.
// It needs SLIPWAY_PATH, whose folders go before those that the profile leaves in PATH. Debian's replaces them all.
func LoginArgv(program, code string) []string {
	const restorePath = "PATH=$SLIPWAY_PATH:$PATH\n"
	code = `eval "$1"; set --` + "\n" + code
	if path.Base(program) == "bash" {
		return []string{program, "--noprofile", "-l", "-c", code, "setup", profileCode() + restorePath + condaCode()}
	}
	return []string{program, "-l", "-c", code, "setup", restorePath + condaCode()}
}

func profileCode() string { return shell.WithoutComments(runtimeSource("profile.sh")) }
func condaCode() string   { return shell.WithoutComments(runtimeSource("conda.sh")) }

// loginVariables returns the part of the runtime that holds the code for the login shell.
func loginVariables() string {
	return "slipway_profile_code=" + shellescape.Quote(profileCode()) + "\n" +
		"slipway_conda_code=" + shellescape.Quote(condaCode()) + "\n"
}
