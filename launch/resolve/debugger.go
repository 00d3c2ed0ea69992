package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/debug/editors"
	"slipway/launch/description"
	"slipway/launch/internal/render"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// What a debugger works on, as its definition's templates see it.
const (
	targetProgram = "program"
	targetJob     = "job"
	targetPID     = "pid"
	targetCore    = "core"
)

// subject returns what all of a debugger's processes are told.
func (b *builder) subject(target string, paths sourcemap.Map) definitions.Subject {
	d := b.launch
	subject := definitions.Subject{
		Target:    target,
		Args:      d.Args,
		SSH:       sshCommand(b.site),
		SourceMap: editors.Substitutions(paths),
	}
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		subject.Env = append(subject.Env, name+"="+d.Env[name])
	}
	return subject
}

// sshCommand returns the OpenSSH command that leads to a manager's host, without a terminal.
func sshCommand(site *resourcemgr.Site) []string {
	if site.Config.Host == "" {
		return nil
	}
	command := []string{"ssh", "-T"}
	if file := site.Config.SSHConfig; file != "" {
		command = append(command, "-F", sourcemap.LocalPath(site.Origin, file))
	}
	hops := strings.Split(site.Config.Host, ",")
	if len(hops) > 1 {
		command = append(command, "-J", strings.Join(hops[:len(hops)-1], ","))
	}
	destination := strings.TrimPrefix(hops[len(hops)-1], "ssh://")
	// The destination may have a port only as a URL. The colons of a bare IPv6 address are no port.
	_, err := netip.ParseAddr(destination[strings.LastIndex(destination, "@")+1:])
	if err != nil && strings.Contains(destination, ":") {
		destination = "ssh://" + destination
	}
	return append(command, destination)
}

// addDebuggedProgram adds the processes that start the launch's program under its debugger.
func (b *builder) addDebuggedProgram(ctx context.Context, plan *render.Plan) error {
	if err := b.tool.CheckRanks(plan.Ranks()); err != nil {
		return description.UnderLaunch(err)
	}
	ranks := make([]resourcemgr.Process, plan.Ranks())
	for rank := range ranks {
		ranks[rank].Rank = rank
	}
	if b.launch.NamesStreams() {
		b.warn("stdin, stdout and stderr: these steps do not redirect the program's streams")
	}
	variables := plan.ToolVariables
	variables.Program = plan.Spec.Program[0]
	return b.addDebugger(ctx, &plan.Spec, variables, ranks)
}

// addDebugger adds the processes of the debugger's definition, and tries the debugger.
func (b *builder) addDebugger(
	ctx context.Context, spec *jobscript.Spec, variables definitions.Variables, ranks []resourcemgr.Process,
) error {
	// A template may quote these for another machine, whose variables are not the host's.
	variables.Program = shell.Word(b.there.text(variables.Program))
	variables.Cwd = shell.Word(b.there.text(cmp.Or(spec.RunIn, spec.Cwd)))
	if strings.HasPrefix(string(variables.Program), "-") {
		variables.Program = "./" + variables.Program
	}
	scope, err := b.tool.Bind(variables)
	if err != nil {
		return err
	}
	b.RestartTogether, err = scope.RestartTogether()
	if err != nil {
		return err
	}
	for name, process := range b.tool.Processes.All() {
		if process.Repeat == definitions.EachRank {
			err = b.addForEachRank(spec, name, variables, ranks)
		} else {
			err = b.addProcess(spec, name, variables, nil)
		}
		if err != nil {
			return err
		}
	}
	if len(b.Processes) == 0 {
		return fault.New(fault.Unsupported, "%s has no way to debug a %s: none of its definition's processes is for that",
			b.tool.Name, variables.Subject.Target)
	}
	b.tryDebugger(ctx, scope, variables)
	return ctx.Err()
}

func (b *builder) addForEachRank(
	spec *jobscript.Spec, name string, variables definitions.Variables, ranks []resourcemgr.Process,
) error {
	hasRanks := variables.Subject.Target != targetPID && variables.Subject.Target != targetCore
	for _, rank := range ranks {
		variables.Rank = shell.Word(strconv.Itoa(rank.Rank))
		variables.Node = rank.Host
		variables.Subject.PID = rank.PID
		variables.Subject.Debugged = b.tool.Ranks.Covers(rank.Rank)
		var number *int
		if hasRanks {
			number = &rank.Rank
		}
		if err := b.addProcess(spec, name, variables, number); err != nil {
			return err
		}
	}
	return nil
}

// addProcess adds one process of the debugger's definition, unless that has no command for these variables.
func (b *builder) addProcess(spec *jobscript.Spec, name string, variables definitions.Variables, rank *int) error {
	scope, err := b.tool.Bind(variables)
	if err != nil {
		return err
	}
	parts, err := scope.Process(name)
	if err != nil || len(parts.Argv) == 0 {
		return err
	}
	process := b.tool.Processes.Get(name)
	var step Step
	if process.Local {
		step = b.here.step(parts.Role, shell.Word(b.site.Origin), parts.Env, parts.Argv)
	} else {
		var launcher []shell.Word
		if process.Repeat == definitions.ViaLauncher {
			launcher = launcherOf(spec)
		}
		argv := parts.Argv
		if len(launcher) > 0 && b.tool.Ranks != nil {
			argv = onlyIn(b.tool.Ranks, argv, spec)
		}
		argv = withRank(spec, slices.Concat(spec.Wrapper, argv))
		step = b.there.step(parts.Role, variables.Cwd, slices.Concat(spec.Env, parts.Env), launcher, argv)
	}
	step.Rank = rank
	step.Input = parts.Input
	if parts.Node != "" {
		step.Host, step.Via = parts.Node, step.Host
	}
	b.Processes = append(b.Processes, step)
	return nil
}

// onlyIn returns a command that is the debugger's in some ranks, and the bare program in the rest.
func onlyIn(ranks rankset.Set, debugger []shell.Word, spec *jobscript.Spec) []shell.Word {
	var patterns []string
	for _, rank := range ranks.Numbers() {
		patterns = append(patterns, strconv.Itoa(rank))
	}
	code := fmt.Sprintf(`case %s in %s) exec "$@" ;; esac; PATH=$PATH:.; exec %s`,
		spec.RankCode(), strings.Join(patterns, "|"), shell.Quote(spec.Program))
	return append(shell.Words("sh", "-c", code, "sh"), debugger...)
}

// tryDebugger checks the debugger here and on the host. A failure is only a
// warning, since the client may run the steps later, or with more in its PATH.
func (b *builder) tryDebugger(ctx context.Context, scope *definitions.Scope, variables definitions.Variables) {
	local := make(chan error)
	go func() { local <- runner.CheckToolLocally(ctx, b.tool, scope) }()
	var errHost error
	if b.host != nil {
		d := *b.launch
		if d.Sync != nil {
			// The folder may be yet to come.
			d.Cwd = ""
		}
		_, errHost = runner.RunTool(ctx, b.host, &d, b.tool, variables, definitions.Check)
	}
	for _, err := range []error{<-local, errHost} {
		if err != nil && !errors.Is(err, context.Canceled) {
			b.warn("debug: " + err.Error())
		}
	}
}
