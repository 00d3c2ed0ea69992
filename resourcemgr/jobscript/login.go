package jobscript

import (
	"path"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// LoginArgv returns a command that runs setup code in a login shell other than csh, as runtime/login.sh does in a job.
// It needs SLIPWAY_PATH, whose folders go before those that the profile leaves in PATH. Debian's replaces them all.
func LoginArgv(program, code string) []string {
	rest := "PATH=$SLIPWAY_PATH:$PATH\n" + agentCode() + condaCode()
	code = `eval "$1"; set --; slipway_mind_agent` + "\n" + code
	if path.Base(program) == "bash" {
		return []string{program, "--noprofile", "-l", "-c", code, "setup", profileCode() + rest}
	}
	return []string{program, "-l", "-c", code, "setup", rest}
}

func profileCode() string { return runtimeCode("profile.sh") }
func condaCode() string   { return runtimeCode("conda.sh") }

func agentCode() string {
	return "slipway_end_agent='" + EndAgentCode() + "'\n" + runtimeCode("agent.sh") + "\n"
}

// EndAgentCode returns runtime/endagent.sh as one line, which any shell takes between single quotes.
func EndAgentCode() string {
	lines := strings.FieldsFunc(runtimeCode("endagent.sh"), func(r rune) bool { return r == '\n' })
	return strings.Join(lines, "; ")
}

// BecomeSh returns a line with which any shell becomes an sh that runs code. First it ends the ssh-agent that the
// shell's start-up files have started, whether or not the session is still wanted. code must hold no single quote.
func BecomeSh(code string) string {
	const endAgent = `[ -z "${SSH_AGENT_PID-}" ] || { /bin/sh -c "$1" && unset SSH_AGENT_PID SSH_AUTH_SOCK; }; `
	return `exec /bin/sh -c '` + endAgent + `exec /bin/sh -c "$2"' sh '` + EndAgentCode() + `' '` + code + `'`
}

// MindAgentInCsh returns a line that has an agent which csh has started end with that shell.
func MindAgentInCsh() string {
	return "if ($?SSH_AGENT_PID) /bin/sh -c '" + EndAgentCode() + "' sh later || true\n"
}

// loginVariables returns the part of the runtime that holds the code for the login shell.
func loginVariables() string {
	return "slipway_profile_code=" + shellescape.Quote(profileCode()) + "\n" +
		"slipway_agent_code=" + shellescape.Quote(agentCode()) + "\n" +
		"slipway_csh_agent_code=" + shellescape.Quote(MindAgentInCsh()) + "\n" +
		"slipway_conda_code=" + shellescape.Quote(condaCode()) + "\n"
}
