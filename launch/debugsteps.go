package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/debug/editors"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// draftUndriven is draft for a client that starts the debugger itself, which then needs no relay.
func (s *Service) draftUndriven(ctx context.Context, request *Request) (resourcemgr.Site, error) {
	plain, errTool := *request, error(nil)
	if d := &plain.Launch; d.Debug != nil && d.Profile == nil {
		_, errTool = s.tool(d)
		d.Debug, errTool = nil, underLaunch(errTool)
	}
	_, site, err := s.draft(ctx, &plain)
	if own, more := fault.ProblemsOf(err), fault.ProblemsOf(errTool); len(own) > 0 {
		err = append(own, more...).Err()
	}
	return site, cmp.Or(err, errTool)
}

// subject returns what all of a debugger's processes are told.
func (u *setup) subject(target string) definitions.Subject {
	subject := definitions.Subject{Target: target, Args: u.Args, SSH: sshCommand(u.site), SourceMap: editors.Substitutions(u.found.Paths)}
	for _, name := range slices.Sorted(maps.Keys(u.Env)) {
		subject.Env = append(subject.Env, name+"="+u.Env[name])
	}
	return subject
}

// sshCommand returns OpenSSH's way to a manager's host, without a terminal.
func sshCommand(site *resourcemgr.Site) []string {
	if site.Config.Host == "" {
		return nil
	}
	command, hops := []string{"ssh", "-T"}, strings.Split(site.Config.Host, ",")
	if file := site.Config.SSHConfig; file != "" {
		command = append(command, "-F", localPath(site.Origin, file))
	}
	if len(hops) > 1 {
		command = append(command, "-J", strings.Join(hops[:len(hops)-1], ","))
	}
	// Only as a URL may the destination have a port.
	last := strings.TrimPrefix(hops[len(hops)-1], "ssh://")
	if _, err := netip.ParseAddr(last[strings.LastIndex(last, "@")+1:]); err != nil && strings.Contains(last, ":") {
		last = "ssh://" + last
	}
	return append(command, last)
}

// addDebugged adds the processes that start a launch's program under its debugger.
func (r *resolver) addDebugged(ctx context.Context, u *setup, p *plan, variables definitions.Variables) error {
	count, _, _ := p.variables.Resources.Layout()
	if err := u.tool.checkRanks(count); err != nil {
		return underLaunch(err)
	}
	ranks := make([]resourcemgr.Process, count)
	for rank := range ranks {
		ranks[rank].Rank = rank
	}
	if p.Stdin+p.Stdout+p.Stderr != "" {
		r.Warnings = append(r.Warnings, "stdin, stdout and stderr: these steps do not redirect the program's streams")
	}
	variables.Program = p.spec.Program[0]
	return r.addProcesses(ctx, u, &p.spec, variables, ranks)
}

func (t *tool) usesLauncher() bool {
	for _, process := range t.Processes.All() {
		if process.Repeat == definitions.ViaLauncher {
			return true
		}
	}
	return false
}

// addProcesses renders the processes of a debugger's definition, and tries the debugger.
func (r *resolver) addProcesses(ctx context.Context, u *setup, spec *jobscript.Spec, variables definitions.Variables, ranks []resourcemgr.Process) error {
	t := u.tool
	// A template may quote these for another machine, whose variables are not the host's.
	variables.Program, variables.Cwd = shell.Word(r.text(variables.Program)), shell.Word(r.text(cmp.Or(spec.RunIn, spec.Cwd)))
	if strings.HasPrefix(string(variables.Program), "-") {
		variables.Program = "./" + variables.Program
	}
	scope, err := t.scope(variables)
	if err == nil {
		r.RestartTogether, err = scope.RestartTogether()
	}
	if err != nil {
		return err
	}
	for name, process := range t.Processes.All() {
		if process.Repeat != definitions.EachRank {
			err = cmp.Or(err, r.addProcess(u, spec, name, variables, nil))
			continue
		}
		for _, rank := range ranks {
			own := variables
			own.Rank, own.Node = shell.Word(strconv.Itoa(rank.Rank)), rank.Host
			own.Subject.PID, own.Subject.Debugged = rank.PID, t.Ranks.Covers(rank.Rank)
			number := &rank.Rank
			if target := own.Subject.Target; target == "pid" || target == "core" {
				number = nil
			}
			err = cmp.Or(err, r.addProcess(u, spec, name, own, number))
		}
	}
	if err == nil && len(r.Processes) == 0 {
		err = fault.New(fault.Unsupported, "%s has no way to debug a %s: none of its definition's processes is for that", t.Name, variables.Subject.Target)
	}
	if err == nil {
		r.Warnings = append(r.Warnings, u.tryDebugger(ctx, scope, variables)...)
	}
	return cmp.Or(err, ctx.Err())
}

func (r *resolver) addProcess(u *setup, spec *jobscript.Spec, name string, variables definitions.Variables, rank *int) error {
	process := u.tool.Processes.Get(name)
	scope, err := u.tool.scope(variables)
	if err != nil {
		return err
	}
	parts, err := scope.Process(name)
	if err != nil || len(parts.Argv) == 0 {
		return err
	}
	var step Step
	if process.Local {
		here := &resolver{Resolved: Resolved{Warnings: r.Warnings}, getenv: os.Getenv}
		step = here.step(parts.Role, shell.Word(u.site.Origin), parts.Env, parts.Argv)
		r.Warnings = here.Warnings
	} else {
		launcher, argv := launcherOf(spec), parts.Argv
		if process.Repeat != definitions.ViaLauncher {
			launcher = nil
		} else if len(launcher) > 0 && u.tool.Ranks != nil {
			argv = onlyIn(u.tool.Ranks, argv, spec)
		}
		step = r.step(parts.Role, variables.Cwd, slices.Concat(spec.Env, parts.Env), launcher, knowingRank(spec, slices.Concat(spec.Wrapper, argv)))
	}
	if step.Rank, step.Input = rank, parts.Input; parts.Node != "" {
		step.Host, step.Via = parts.Node, step.Host
	}
	r.Processes = append(r.Processes, step)
	return nil
}

// onlyIn returns a command that is the debugger's in some ranks, and the bare program in the rest.
func onlyIn(ranks rankset.Set, debugger []shell.Word, spec *jobscript.Spec) []shell.Word {
	var patterns []string
	for _, rank := range ranks.Numbers() {
		patterns = append(patterns, strconv.Itoa(rank))
	}
	code := fmt.Sprintf(`case %s in %s) exec "$@" ;; esac; PATH=$PATH:.; exec %s`, spec.RankCode(), strings.Join(patterns, "|"), shell.Quote(spec.Program))
	return append(shell.Words("sh", "-c", code, "sh"), debugger...)
}
