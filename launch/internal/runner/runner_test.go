package runner_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/launchtest"
	"slipway/launch/internal/render"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/tool"
	"slipway/resourcemgr"
)

func visit(t *testing.T, e *launchtest.Env) *resourcemgr.JobHost {
	host, leave, err := e.RM.Hosts.Visit(t.Context(), resourcemgr.Local, e.Dir)
	require.NoError(t, err)
	t.Cleanup(leave)
	return host
}

func TestACommandHasTheSurroundingsOfItsLaunch(t *testing.T) {
	e := launchtest.New(t)
	e.Write("sub/file", "")
	host := visit(t, e)
	d := &e.Request("cwd = 'sub'\nsetup = 'export A=setup B=setup'\nenv.B = '$(env)'").Launch
	argv := shell.Words("sh", "-c", `printf '\0%s' "$PWD" "$A" "$B"; exit 7`)
	fields, exit, err := runner.NewCommand(d, &host.Site, "test", argv...).Fields(t.Context(), host)
	require.NoError(t, err)
	assert.Equal(t, 7, exit.Code)
	assert.Equal(t, []string{e.Dir + "/sub", "setup", "$(env)"}, fields[1:])
}

func TestWhyACommandFailedIsSaidWithoutSlipwaysName(t *testing.T) {
	e := launchtest.New(t)
	host := visit(t, e)
	why := func(launch string, argv ...string) string {
		d := &e.Request(launch).Launch
		command := runner.NewCommand(d, &host.Site, runner.UniqueFolder("test"), shell.Words(argv...)...)
		fields, exit, err := command.Fields(t.Context(), host)
		require.NoError(t, err)
		return exit.Why(fields[0])
	}
	assert.Equal(t, "exit code 1", why("", "false"))
	assert.Equal(t, "hello\nthe program absent is not found, in PATH or from "+e.Dir, why("setup = 'echo hello'", "absent"))
}

func TestAToolThatIsNotInstalledSaysSoInOneSentence(t *testing.T) {
	e := launchtest.New(t)
	e.AddDefinition("absent", "extends = 'gdb'\ncommands.check.argv = ['absent']")
	host := visit(t, e)
	d := &e.Request("debug.tool = 'absent'").Launch
	debugger, err := tool.Load(e.Catalog, d)
	require.NoError(t, err)
	variables := render.Renderer{Catalog: e.Catalog}.ToolVariables(d, &host.Site, "")
	_, err = runner.RunTool(t.Context(), host, d, debugger, variables, definitions.Check)
	assert.ErrorContains(t, err, "absent cannot be used on this machine: the program absent is not found")
}

func TestAScriptThatFailsIsAnError(t *testing.T) {
	run := runner.Shell(visit(t, launchtest.New(t)))
	err := run(t.Context(), "echo 'No space left on device' >&2; exit 1", nil, io.Discard)
	assert.True(t, fault.Is(err, fault.Limit), err)
	assert.EqualError(t, run(t.Context(), "exit 4", nil, io.Discard), "on this machine: exit code 4")
}

// picky is a debugger whose checks succeed only if VERDICT is good and SECRET is hidden.
const picky = `
extends = "gdb"
[commands.check]
argv = ["sh", "-c", 'echo "it is $VERDICT"; test "$VERDICT$SECRET" = good']
unset = ["SEC*"]
[commands.checkLocal]
argv = ["sh", "-c", 'echo "it is $VERDICT"; test "$VERDICT$SECRET" = good']
unset = ["SEC*"]
`

func TestAToolsCheckRunsOnTheHostAndHere(t *testing.T) {
	e := launchtest.New(t)
	e.AddDefinition("picky", picky)
	host := visit(t, e)
	t.Setenv("SECRET", "x")
	check := func(verdict string) (onHost, here error) {
		t.Setenv("VERDICT", verdict)
		d := &e.Request("debug.tool = 'picky'\nsetup = 'export SECRET=x VERDICT=" + verdict + "'").Launch
		debugger, err := tool.Load(e.Catalog, d)
		require.NoError(t, err)
		variables := render.Renderer{Catalog: e.Catalog}.ToolVariables(d, &host.Site, "")
		scope, err := debugger.Bind(variables)
		require.NoError(t, err)
		_, onHost = runner.RunTool(t.Context(), host, d, debugger, variables, definitions.Check)
		return onHost, runner.CheckToolLocally(t.Context(), debugger, scope)
	}
	onHost, here := check("good")
	assert.NoError(t, onHost)
	assert.NoError(t, here)
	onHost, here = check("bad")
	assert.ErrorContains(t, onHost, "picky cannot be used on this machine: it is bad")
	assert.ErrorContains(t, here, "picky cannot be used on this machine: it is bad")
}
