package definitions_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
)

// toyParent adds a named table, shared keys and steps to toyScheduler.
const toyParent = `extends = "toy"
capabilities = ["queue", "account", "walltime"]
[tables.states]
R = "running"
F = "failed"
[shared.server]
commands = ["status", "cancel"]
timeout = "9s"
env.SERVER = "head"
unset = ["TOY_*"]
[commands]
status.parser = "status"
cancel.timeout = "3s"
jobs = { argv = ["stat"], parser = "jobs" }
[parsers.jobs]
format = "rows"
columns = ["nativeId", "nativeState"]
stateTable = "states"
[parsers.status]
format = "rows"
columns = ["nativeId", "nativeState", "reason"]
stateTable = "states"
[parsers.status.steps.reason]
late = { when.reason = "time", set.reason = "timeout", overrides = ["killed"] }
killed = { when.reason = "kill", set = { state = "cancelled", reason = "" } }
full = { when.reason = "mem", set.reason = "outOfMemory" }
`

func tryChild(t *testing.T, child string) (*definitions.Definition, error) {
	t.Helper()
	files := map[string]string{"toy.toml": toyScheduler, "parent.toml": toyParent,
		"site.toml": "extends = 'parent'\n" + child}
	return catalogOver(folderWith(t, files)).Load("site")
}

func childWith(t *testing.T, child string) *definitions.Definition {
	t.Helper()
	d, err := tryChild(t, child)
	require.NoError(t, err, child)
	return d
}

func TestParsersShareATableOfStates(t *testing.T) {
	for child, want := range map[string][2]string{
		``:                                   {"running", "running"},
		`tables.states.R = "held"`:           {"held", "held"},
		`parsers.status.states.R = "held"`:   {"held", "running"},
		`parsers.status.states.X = "held"`:   {"running", "running"},
		`remove = ["tables.states.R"]`:       {"", ""},
		`remove = ["parsers.jobs.states"]`:   {"running", ""},
		`remove = ["parsers.jobs.states.R"]`: {"running", ""},
		`remove = ["parsers.jobs.states.F"]`: {"running", "running"},
	} {
		d := childWith(t, child)
		got := [2]string{parseOne(t, d, "status", "1 R x\n").State, parseOne(t, d, "jobs", "1 R\n").State}
		assert.Equal(t, want, got, child)
	}
}

func TestCasesOfAStep(t *testing.T) {
	const readsLate = `{ when.reason = "^timeout$", set.reason = "later" }`
	for _, c := range []struct{ name, child, reason, want string }{
		{"one matches", "", "kill", "cancelled "},
		{"the upper one overrides only what it sets", "", "time-kill", "cancelled timeout"},
		{"a case does not see what its step sets", "parsers.status.steps.reason.own = " + readsLate, "time",
			"failed timeout"},
		{"a later step does", "parsers.status.steps.next.own = " + readsLate, "time", "failed later"},
		{"and so does the table cases", "parsers.status.cases.own = " + readsLate, "time", "failed later"},
		{"cases.NAME changes a case in a step", "parsers.status.cases.full.when.reason = 'rss'", "rss",
			"failed outOfMemory"},
		{"which then sees those above it", "parsers.status.cases.full = " + readsLate, "time", "failed later"},
		{"cases.NAME can be removed", "remove = ['parsers.status.cases.killed']", "kill", "failed kill"},
		{"so can all", "remove = ['parsers.status.cases']", "time", "failed time"},
		{"a case that another overrides can go", "remove = ['parsers.status.steps.reason.killed']", "kill",
			"failed kill"},
	} {
		record := parseOne(t, childWith(t, c.child), "status", "1 F "+c.reason+"\n")
		assert.Equal(t, c.want, record.State+" "+record.Reason, c.name)
	}
}

func TestAClashIsReportedToTheAuthorButFailsNoQuery(t *testing.T) {
	d := childWith(t, "")
	const output = "1 F time-mem\n"
	_, err := d.Parse("status", output, "", 0)
	assert.ErrorContains(t, err, `steps.reason.late sets reason to "timeout", but full sets it to "outOfMemory"`)

	var reasons []string
	reading := d.Read("status", strings.NewReader(output),
		func(r definitions.Record) { reasons = append(reasons, r.Reason) })
	assert.Equal(t, definitions.Fine, d.Judge("status", reading, "", 0).Meaning)
	assert.Equal(t, []string{"outOfMemory"}, reasons)
}

func TestSharedKeysReachTheirCommands(t *testing.T) {
	for _, c := range []struct {
		child, command string
		timeout        time.Duration
		server         string
	}{
		{"", "status", 9 * time.Second, "head"},
		{"", "cancel", 3 * time.Second, "head"},
		{"", "jobs", time.Minute, ""},
		{"shared.server.env.SERVER = 'other'", "cancel", 3 * time.Second, "other"},
		{"shared.server.commands = ['jobs']", "jobs", 9 * time.Second, "head"},
		{"commands.status.env.SERVER = 'own'", "status", 9 * time.Second, "own"},
		{"remove = ['commands.status.env']", "status", 9 * time.Second, ""},
		{"commands.hold.argv = ['hold']", "hold", time.Minute, ""},
	} {
		scope, err := childWith(t, c.child).Scope(definitions.Variables{})
		require.NoError(t, err)
		invocation, err := scope.Command(c.command)
		require.NoError(t, err)
		var server string
		for _, variable := range invocation.Env {
			server += variable.Value.Text()
		}
		assert.Equal(t, []any{c.timeout, c.server}, []any{invocation.Timeout, server}, "%s in %q", c.command, c.child)
	}
}

func TestCapabilities(t *testing.T) {
	const hold = "directives.hold = '{{when .hold}}-h'\n"
	for child, want := range map[string][]definitions.Capability{
		"":                                {"walltime", "queue", "account"},
		"remove = ['directives.account']": {"walltime", "queue"},
		hold:                              {"hold", "walltime", "queue", "account"},
		hold + "capabilities = ['queue', 'account', 'walltime']": {"walltime", "queue", "account"},
	} {
		d := childWith(t, child)
		assert.Equal(t, want, d.Capabilities, child)
		assert.Equal(t, slices.Contains(want, "hold"), d.Honours("hold"), child)
		assert.Equal(t, slices.Contains(want, "account"), d.HonoursResource("account"), child)
	}
	assert.Equal(t, []definitions.Capability{"walltime", "queue", "account"}, toyWith(t, "").Capabilities,
		"a chain that declares none has what its templates read")
}

func TestTablesInTemplates(t *testing.T) {
	d := childWith(t, `
tables.yesNo = { true = "y", false = "n" }
tables.codes = { '%J' = "7", '^(\w)' = "/$1" }
attributes.rerun = { type = "boolean", default = false }
env.RERUN = "{{lookup .tables.yesNo .attributes.rerun}}"
env.MISSING = "{{lookup .tables.yesNo .name}}"
env.PATH_ = "{{rewrite .tables.codes .name}}"
parsers.jobs.fields.stdout = "{{rewrite .tables.codes .nativeState}}"
import.options.out = { pattern = '^-o (?P<v>.*)', set.stdout = "{{rewrite .tables.codes .v}}" }`)
	scope, err := d.Scope(definitions.Variables{Name: "out.%J"})
	require.NoError(t, err)
	env, err := scope.Env()
	require.NoError(t, err)
	assert.Equal(t, []definitions.Variable{{Name: "RERUN", Value: "n"}, {Name: "PATH_", Value: "/out.7"}}, env)
	assert.Equal(t, "/a7", parseOne(t, d, "jobs", "1 a%J\n").Stdout)
	script, err := d.ReadScript("#TOY -o b%J\n")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"stdout": "/b7"}, script.Options[0].Settings)
}

func TestMistakesInTheSharedParts(t *testing.T) {
	for child, want := range map[string]string{
		"parsers.jobs.stateTable = 'state'":                       `stateTable: there is no such table`,
		"tables.states.R = 'runs'":                                `states.R: "runs" is not a state`,
		"env.A = '{{lookup .tables.state 1}}'":                    `env.A: there is no .tables.state`,
		"parsers.jobs.fields.name = '{{lookup .tables.state 1}}'": `fields.name: there is no .tables.state`,
		"tables.t.'(' = ''\nenv.A = '{{rewrite .tables.t 1}}'":    "site.toml:2: tables.t.(: rewrite takes each key",
		"shared.server.commands = ['stat']":                       `shared.server.commands: there is no command "stat"`,
		"shared.other.timeout = '1s'":                             "shared.other.commands: is required",
		"remove = ['shared.server.timeout']":                      "remove them there",
		"capabilities = ['gpu']":                                  "must be one of array, ",
		"capabilities = ['queue', 'walltime', 'account', 'gpus']": "lists gpus, but no template reads .resources.gpus",
		"capabilities = ['queue', 'walltime']":                    "lacks account, which directives.account passes on",
		"parsers.status.steps.next.late.skip = true":              "the step reason has a case of this name too",
		"parsers.status.steps.reason.full.overrides = ['lat']":    `this step has no case "lat"`,
		"parsers.status.steps.reason.killed.overrides = ['late']": "overrides this case in turn",
		"parsers.status.cases.own.overrides = ['late']":           "only a case in a step has this",
		"selfRequeue = []":                                        "needs at least one regular expression",
		"selfRequeue = ['a', 'b)(']":                              "selfRequeue: unexpected )",
	} {
		_, err := tryChild(t, child)
		assert.ErrorContains(t, err, want, child)
	}
}
