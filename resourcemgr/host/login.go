package host

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/jobscript"
)

// Surroundings is what a shell hands down to its programs. It is kept in memory only.
type Surroundings struct {
	Env Environment
	// Limits is sh code that sets the umask, and the limits that users raise for their jobs.
	Limits string
	// endedAgent is whether the shell had started an ssh-agent. That is gone, and so are its variables.
	endedAgent bool
}

const (
	limitsMark, variablesMark = "slipway-limits-follow", "slipway-variables-follow"
	endedAgentMark            = "slipway-ended-an-agent"
)

var agentVariables = []string{"SSH_AUTH_SOCK", "SSH_AGENT_PID"}

// ReportSurroundings is a shell's last command, in sh, csh and fish alike. It ends an agent that the shell has started.
var ReportSurroundings = `/bin/sh -c 'echo ` + limitsMark + `; echo umask $(umask); ` +
	`(` + jobscript.EndAgentCode() + `) && echo ` + endedAgentMark + `; ` +
	`for k in s c n l; do echo ulimit -S -$k $(ulimit -S -$k); done; ` +
	`echo ` + variablesMark + `'; exec /usr/bin/env -0`

var limitLine = regexp.MustCompile(`(?m)^(umask|ulimit -S -[a-z]) \w+\n`)

// ReadSurroundings finds the report after whatever a profile has printed.
func ReadSurroundings(output string) (s Surroundings, found bool) {
	_, report, _ := strings.Cut(output, limitsMark+"\n")
	limits, variables, _ := strings.Cut(report, variablesMark+"\n")
	s.Limits = strings.Join(limitLine.FindAllString(limits, -1), "")
	s.endedAgent = strings.Contains(limits, endedAgentMark)
	s.Env = slices.DeleteFunc(strings.Split(variables, "\x00"), func(variable string) bool {
		return !strings.Contains(variable, "=") || strings.HasPrefix(variable, "SLIPWAY_PATH=") ||
			(s.endedAgent && shell.Hides(agentVariables, variable))
	})
	return s, len(s.Env) > 0
}

// SetUp returns the surroundings of a login shell that has run setup. The shell is
// bash, where there is one, unless another is named.
func SetUp(ctx context.Context, h Host, named, setup string) (Surroundings, error) {
	program, err := chooseShell(ctx, h, named)
	if err != nil {
		return Surroundings{}, err
	}
	command := Command{
		Argv:    setupArgv(program, setup),
		Env:     []string{"SLIPWAY_PATH=" + h.Getenv("PATH")},
		Timeout: time.Minute,
	}
	var stdout strings.Builder
	result, err := h.Run(ctx, command, &stdout)
	if err != nil {
		return Surroundings{}, fault.New(fault.Unreachable, "the manager's shell failed on %s: %w", h.Name(), err)
	}
	surroundings, reported := ReadSurroundings(stdout.String())
	if !reported && result.ExitCode == 0 && result.Stderr == "" {
		return Surroundings{}, fault.At("setup", "on %s, a start-up file of %s or the manager's setup "+
			"ends or replaces that shell; a start-up file should do that only in an interactive one", h.Name(), program)
	}
	if !reported || result.ExitCode != 0 {
		reason := cmp.Or(strings.TrimSpace(result.Stderr), "its last line did not succeed")
		return Surroundings{}, fault.At("setup", "the manager's setup failed on %s: %s", h.Name(), reason)
	}
	for _, name := range agentVariables {
		if earlier := h.Getenv(name); surroundings.endedAgent && earlier != "" {
			surroundings.Env = append(surroundings.Env, name+"="+earlier)
		}
	}
	return surroundings, nil
}

func chooseShell(ctx context.Context, h Host, named string) (string, error) {
	program, err := shell.Path(named).Expand(h.Getenv)
	if err != nil {
		return "", fault.At("shell", "%v", err)
	}
	if program != "" {
		return program, nil
	}
	missing, err := h.Lacks(ctx, "bash")
	if err != nil {
		return "", err
	}
	if len(missing) > 0 {
		return "/bin/sh", nil
	}
	return "bash", nil
}

// setupArgv returns a command that runs setup and, if that succeeds, reports its surroundings.
func setupArgv(program, setup string) []string {
	if strings.HasSuffix(program, "csh") {
		code := jobscript.MindAgentInCsh() + setup + "\n\nif ($status) exec false\n" + ReportSurroundings
		return []string{program, "-c", code}
	}
	return jobscript.LoginArgv(program, setup+"\n\n[ $? = 0 ] || exit\n"+ReportSurroundings)
}
