package definitions_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
)

func toyDirectives(t *testing.T, d *definitions.Definition, resources definitions.Resources,
	attributes settingsMap) (lines []string) {
	t.Helper()
	scope, err := d.Scope(definitions.Variables{Resources: resources}, attributes)
	require.NoError(t, err)
	directives, err := scope.Directives()
	require.NoError(t, err)
	for _, directive := range directives {
		line, found := strings.CutPrefix(directive.Line, "#TOY ")
		require.True(t, found, line)
		lines = append(lines, line)
	}
	return lines
}

func TestDirectivesLeaveOutWhatIsUnset(t *testing.T) {
	d := toyWith(t, "directives.none = []")
	assert.Empty(t, toyDirectives(t, d, definitions.Resources{}, nil))
	assert.Equal(t, []string{`-A "a b"`, "-t 100:00:00", "-x 'y z'", "-w"},
		toyDirectives(t, d, definitions.Resources{Account: "a b", Walltime: "100h"},
			settingsMap{"raw": []any{"-x 'y z'", "-w"}}))
}

func TestDirectivesBlameTheSettingTheyCannotCarry(t *testing.T) {
	scope, err := toyWith(t, "").Scope(definitions.Variables{Resources: definitions.Resources{Queue: `a\b`}},
		settingsMap{"raw": "-x\n#TOY -y"})
	require.NoError(t, err)
	_, err = scope.Directives()
	assert.ErrorContains(t, err, `resources.queue: "a\\b" holds a backslash`)
	assert.ErrorContains(t, err, `attributes.raw: "-x\n#TOY -y" holds a line break`)
}

func TestCommandsScriptAndRun(t *testing.T) {
	scope, err := toyWith(t, `launcher = "{{.values.b}}"
values = {a = "mp", b = "{{.values.a}}ich"}
commands.status = {stdin = "{{.jobScript}}", env = {A = "{{.name}}", B = "{{.task}}"}, unset = ["TOY_*"]}
commands.hold.argv = ["{{when .hold}}hold"]
commands.release.argv = ["{{div 1 0}}"]
script = {task = "echo {{.name}}", before = {a = ["cp", "{{.name}}"], b = ["{{.task}}"]}}
run = {program = ["a", "b"], options = {n = ["-n", "{{.layout.ranks}}"], f = ["-f", "{{.hostfile}}"]}}`).Scope(definitions.Variables{
		Name: "a b", JobScript: shell.Path("~/job"),
		Jobs: []definitions.Reference{{NativeID: "1"}, {Folder: "f"}, {NativeID: "2"}},
	})
	require.NoError(t, err)
	invocation, err := scope.Command(definitions.Status)
	require.NoError(t, err)
	assert.Equal(t, definitions.Invocation{
		Argv: shell.Words("stat", "1", "2"), Stdin: shell.Path("~/job"),
		Env:   []definitions.Variable{{Name: "A", Value: "a b"}},
		Unset: []string{"TOY_*"}, Timeout: time.Minute,
	}, invocation)
	for name, want := range map[string]fault.Kind{definitions.Hold: fault.Unsupported,
		definitions.Signal: fault.Unsupported, definitions.Release: fault.Invalid} {
		_, err = scope.Command(name)
		assert.True(t, fault.Is(err, want), "%s: %v", name, err)
	}

	parts, err := scope.Script()
	require.NoError(t, err)
	assert.Equal(t,
		definitions.ScriptParts{NativeID: `"$TOY_ID"`, Task: "echo 'a b'", Hosts: "echo a\necho b",
			Before: [][]shell.Word{{"cp", "a b"}}}, parts)
	programs, options, err := scope.Run()
	require.NoError(t, err)
	assert.Equal(t, shell.Words("a", "b"), programs)
	assert.Equal(t, shell.Words("-n", "1"), options)
	launcher, err := scope.Launcher()
	require.NoError(t, err)
	assert.Equal(t, "mpich", launcher)
}

const toyFailures = `
commands.jobs = {argv = ["jobs"], parser = "json"}
parsers.json.format = "json"
[failures]
gone = {match = "Unknown job", means = "gone"}
down = {match = "cannot connect", means = "unreachable", advice = "Try later."}
note = {match = "^note", means = "fine"}
late = {match = "timed out", means = "uncertain", commands = ["submit"]}
soon = {match = "in progress", means = "deferred"}
never = {match = "not allowed", means = "unsupported"}
retry = {match = "cannot connect, retrying", means = "fine"}
`

func TestJudge(t *testing.T) {
	d := toyWith(t, toyFailures)
	judge := func(command, stdout, stderr string, exitCode int) definitions.Verdict {
		return d.Judge(command, d.Read(command, strings.NewReader(stdout), func(definitions.Record) {}), stderr, exitCode)
	}
	for _, c := range []struct {
		command, stdout, stderr string
		exitCode                int
		want                    definitions.Meaning
	}{
		{"status", "", "", 0, definitions.Fine},
		{"status", "1\n", "note: x\r\n", 0, definitions.Fine},
		{"status", "1\n", "cannot connect, retrying", 0, definitions.Fine},
		{"status", "1\n", "Unknown job 2\nnote", 1, definitions.Gone},
		{"status", "Unknown job 2", "", 1, definitions.Gone},
		{"status", "", "Unknown job 2\nsomething else", 1, definitions.Down},
		{"status", "", "", 1, definitions.Down},
		{"status", "", "timed out", 1, definitions.Down},
		{"status", "1\ncannot connect\n", "", 0, definitions.Down},
		{"status", "<html>", "", 0, definitions.Uncertain},
		{"jobs", "[{", "", 0, definitions.Uncertain},
		{"submit", "hello\n1\n", "cannot connect", 1, definitions.Fine},
		{"submit", "", "", 0, definitions.Uncertain},
		{"submit", "", "timed out", 1, definitions.Uncertain},
		{"submit", "", "bad queue", 1, definitions.Refused},
		{"cancel", "done", "", 0, definitions.Fine},
		{"cancel", "", "Unknown job", 1, definitions.Gone},
		{"cancel", "", "in progress", 1, definitions.Deferred},
		{"cancel", "", "in progress\nsomething else", 1, definitions.Refused},
		{"cancel", "", "note: x", 1, definitions.Refused},
		{"status", "", "in progress", 1, definitions.Down},
		{"cancel", "not allowed", "", 1, definitions.Impossible},
	} {
		assert.Equal(t, c.want, judge(c.command, c.stdout, c.stderr, c.exitCode).Meaning, "%+v", c)
	}
	assert.EqualError(t, judge("status", "", "cannot connect", 1).Err("stat"), "stat failed: cannot connect\nTry later.")
	assert.EqualError(t, judge("cancel", "", "", 3).Err("del"), "del was refused: exit code 3")
	assert.Less(t, len(judge("cancel", "", strings.Repeat("é", 9000), 1).Words), 2100)
}

func TestParseTakesPastedOutput(t *testing.T) {
	d := toyWith(t, "")
	records, err := d.Parse("submit", "\ufeff12\r\n\r\n", "", 0)
	require.NoError(t, err)
	assert.Equal(t, []definitions.Record{{NativeID: "12"}}, records)
	_, err = d.Parse("submit", "", "bad queue", 1)
	assert.True(t, fault.Is(err, fault.Rejected))
	_, err = d.Parse("sumbit", "", "", 0)
	assert.ErrorContains(t, err, `nearest is "submit"`)
}

const toyImport = `
[import]
raw = "raw"
split = ["-l"]
options.name = {pattern = '^-N ?(?P<v>.+)$', set = {name = "{{.v}}"}}
options.nodes = {pattern = '^-l nodes=(?P<n>\d+)(:ppn=(?P<p>\d+))?$', set = {"resources.nodes" = "{{.n}}", "resources.ranksPerNode" = "{{.p}}"}}
`

func TestReadScript(t *testing.T) {
	const text = "#!/bin/sh\n\n#TOY -N 'a -b' -l nodes=2,x=1 # why\n" +
		"#TOYS no\n##TOY -off\n#TOY -p -5 -l \"a,b\"\nrun\n#TOY -N late"
	script, err := toyWith(t, toyImport).ReadScript(text)
	require.NoError(t, err)
	assert.Equal(t, []string{"line 8 of the script is only a comment, since directives end at the first command"},
		script.Warnings)
	assert.Equal(t, []string{"#TOY -N 'a -b' -l nodes=2,x=1 # why", `#TOY -p -5 -l "a,b"`}, script.Directives)
	assert.Equal(t, "#!/bin/sh\n\n#TOYS no\n##TOY -off\nrun\n#TOY -N late", script.Body)
	assert.EqualExportedValues(t, []definitions.Option{
		{Source: "-N 'a -b'", Text: "-N a -b", Settings: map[string]string{"name": "a -b"}},
		{Source: "-l nodes=2", Text: "-l nodes=2", Settings: map[string]string{"resources.nodes": "2"}},
		{Source: "-l x=1", Text: "-l x=1"}, {Source: "-p -5", Text: "-p -5"}, {Source: `-l "a,b"`, Text: "-l a,b"},
	}, script.Options)

	script, err = toyWith(t,
		toyImport+"[import.options.soft]\npattern = '^-q '\nnotAfter = '^-soft$'\n").
		ReadScript("#TOY -q a -soft\n#TOY -q b\n")
	require.NoError(t, err)
	assert.Equal(t, []map[string]string{{}, nil, nil},
		[]map[string]string{script.Options[0].Settings, script.Options[1].Settings, script.Options[2].Settings})

	anywhere := toyWith(t, "script.directivesAnywhere = true"+toyImport)
	script, err = anywhere.ReadScript(text)
	require.NoError(t, err)
	assert.Contains(t, script.Directives, "#TOY -N late")
	_, err = anywhere.ReadScript("\n#TOY -N 'open\n")
	assert.EqualError(t, err, "line 2: script: a quote is not closed")
}
