package definitions_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// toyScheduler is the parent of most definitions in these tests.
const toyScheduler = `kind = "scheduler"
title = "Toy"
pollInterval = "5s"
[attributes.raw]
type = "list"
[script]
prefix = "#TOY"
nativeId = '"$TOY_ID"'
hosts = """
echo a
echo b"""
[directives]
queue = ["-q", "{{.resources.queue}}"]
account = ["-A", "{{.resources.account}}"]
time = ["-t", "{{hms .resources.walltime}}"]
raw = "{{verbatim .attributes.raw}}"
[commands]
submit = {argv = ["sub", "{{.jobScript}}"], parser = "id"}
status = {argv = ["stat", "{{.nativeIds}}"], parser = "id"}
cancel = {argv = ["del", "{{.nativeId}}"]}
[parsers.id]
format = "regex"
pattern = '(?m)^(?P<nativeId>\d+)$'
`

const toyProfiler = "kind = 'profiler'\n"

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return folder
}

func catalogOver(folders ...string) *definitions.Catalog { return definitions.NewCatalog(folders) }

func tryToy(t *testing.T, child string) (*definitions.Definition, error) {
	t.Helper()
	return catalogOver(folderWith(t,
		map[string]string{"toy.toml": toyScheduler, "site.toml": "extends = 'toy'\n" + child})).Load("site")
}

func toyWith(t *testing.T, child string) *definitions.Definition {
	t.Helper()
	d, err := tryToy(t, child)
	require.NoError(t, err)
	return d
}

func TestChildAddsOverridesAndRemovesSingleEntries(t *testing.T) {
	d := toyWith(t, `remove = ["directives.account", "Script.hosts"]
commands.submit.timeout = "2m"
directives = {zone = "-z", queue = ["-p", "{{.resources.queue}}"], area = "-a"}`)
	assert.Equal(t, []string{"queue", "time", "raw", "zone", "area"}, d.Directives.Keys())
	assert.Equal(t, []string{"-p q", "-z", "-a"},
		toyDirectives(t, d, definitions.Resources{Queue: "q", Account: "a"}, nil))
	assert.True(t, d.Script.Hosts.IsZero())
	assert.Equal(t, "id", d.Commands.Get("submit").Parser)
	assert.Equal(t, definitions.Scheduler, d.Kind)
	assert.Equal(t, "site", d.Title)
	assert.False(t, d.HonoursResource("account"))
}

func TestFileExtendsItsOwnName(t *testing.T) {
	base := folderWith(t, map[string]string{"toy.toml": toyScheduler})
	const siteText = "extends = 'toy'\nremove = ['directives.account']\ndirectives.site = '-s'"
	site := folderWith(t, map[string]string{"toy.toml": siteText})
	user := folderWith(t,
		map[string]string{"Toy.TOML": "extends = 'TOY'\nremove = ['directives.site']\ndirectives.user = '-u'"})
	for _, folders := range [][]string{{user, site, base},
		{"", user, user + "/", site, filepath.Join(user, "absent"), user, base}} {
		d, err := catalogOver(folders...).Load("toy")
		require.NoError(t, err)
		assert.Equal(t, []string{"queue", "time", "raw", "user"}, d.Directives.Keys())
	}

	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(site, link))
	empty := t.TempDir()
	for folder, catalog := range map[string]*definitions.Catalog{
		site: catalogOver(user, site, base), link: catalogOver(user, site, base), empty: catalogOver(user, empty, base),
	} {
		problems, err := catalog.Validate(filepath.Join(folder, "toy.toml"), []byte(siteText))
		require.NoError(t, err)
		assert.Empty(t, problems, folder)
	}
}

func TestChainLimits(t *testing.T) {
	files := map[string]string{
		"d0.toml": toyProfiler, "a.toml": "extends = 'b'", "b.toml": "extends = 'a'", "self.toml": "extends = 'self'",
		"other.toml": "extends = 'd0'\nkind = 'debugger'",
		"full.toml":  toyProfiler + strings.Repeat("#", document.MaxSize-len(toyProfiler)),
		"over.toml":  toyProfiler + strings.Repeat("#", document.MaxSize-len(toyProfiler)+1),
	}
	for depth := 1; depth <= 17; depth++ {
		files[fmt.Sprintf("d%d.toml", depth)] = fmt.Sprintf("extends = 'd%d'", depth-1)
	}
	catalog := catalogOver(folderWith(t, files))
	for _, name := range []string{"d16", "full"} {
		_, err := catalog.Load(name)
		assert.NoError(t, err, name)
	}
	for name, want := range map[string]struct {
		kind  fault.Kind
		words string
	}{
		"d17": {fault.Limit, "more than 16 deep"}, "over": {fault.Limit, "1 MiB"},
		"a":     {fault.Invalid, "b.toml:1: extends: is circular: a extends b extends a"},
		"self":  {fault.Invalid, "circular"},
		"other": {fault.Invalid, "other.toml:2: kind: a debugger cannot extend a profiler"},
		"othre": {fault.NotFound, `nearest is "other"`},
	} {
		_, err := catalog.Load(name)
		assert.ErrorContains(t, err, want.words)
		assert.True(t, fault.Is(err, want.kind), name)
	}
	_, err := catalog.LoadKind("launcher", "d0", definitions.Launcher)
	assert.EqualError(t, err, "launcher: d0 is a profiler, not a launcher")
	_, err = catalog.Validate("", []byte(files["over.toml"]))
	assert.True(t, fault.Is(err, fault.Limit))
}

func TestEveryMistakeIsReportedOnceWithItsPlace(t *testing.T) {
	_, err := tryToy(t, `titel = "x"
remove = ["directives.acount"]
files = [3]
[attributes.n]
type = "integer"
max = 4
default = 5
[directives]
two = ["{{.resources.queu}}", "{{.nme}}{{.nme}}"]
broken = ["{{.name", "{{lowr .name}}"]
[Commands.hold]
ARGV = "hold it"
[Commands.status]
parser = "ids"
[failures.x]
match = "("
`)
	require.Error(t, err)
	want := []string{
		`site.toml:2: titel: unknown key; the nearest is "title"`, `site.toml:4: files[0]: must be text`,
		`site.toml:11: directives.broken: unclosed action`, `site.toml:11: directives.broken: function "lowr"`,
		`site.toml:13: Commands.hold.ARGV: must be a list`, `site.toml:17: failures.x.match: missing closing )`,
		`site.toml:3: remove: directives.acount: there is no "acount" to remove; the nearest is "account"`,
		`site.toml:8: attributes.n.default: must be at most 4, not 5`,
		`site.toml:10: directives.two: there is no .resources.queu; the nearest is "queue"`,
		`site.toml:10: directives.two: there is no .nme; the nearest is "name"`,
		`site.toml:15: commands.status.parser: there is no such parser; the nearest is "id"`,
	}
	problems := fault.Of(err).Problems
	require.Len(t, problems, len(want), problems)
	for i, problem := range problems {
		assert.Contains(t, problem.String(), want[i])
	}
}

func TestMistakesOfTheWhole(t *testing.T) {
	for child, want := range map[string]string{
		"remove = ['attributes.raw']":             "toy.toml:16: directives.raw: there is no .attributes.raw",
		"remove = ['commands.cancel']":            "commands.cancel: a scheduler needs",
		"remove = ['script.nativeId']":            "script.nativeId: a scheduler must say",
		"script.prefix = 'TOY'":                   "site.toml:2: script.prefix:",
		"commands.cancle.argv = ['x']":            `nearest is "cancel"`,
		"commands.nodes.argv = ['x']":             "commands.nodes.parser: is required",
		"values = {a = '{{.values.b}}', b = 'x'}": "values.a: there is no .values.b",
		"commands.queues = {argv = ['x'], parser = 'p'}\n" +
			"parsers.p = {format = 'rows', columns = ['queue']}": "commands.queues.parser: the records of p have no name",
		"env.'A-B' = 'x'":                              "env.A-B: is not the name of a variable",
		"rules.r.when = 'true'":                        "rules.r: needs both",
		"resources.nodes = 0":                          "resources.nodes: must be from 1",
		"import.raw = 'none'":                          "import.raw: must name an attribute",
		"attributes.a = {min = 1}":                     "need the type integer or number",
		"attributes.a = {choices = [1]}":               "attributes.a.choices: each must be text",
		"attributes.a = {type='number', default=nan}":  "attributes.a.default: must be a number",
		"attributes.a = {type='number', max=inf}":      "attributes.a.max: must be a finite number",
		"files = ['../x.sh']":                          "must be the name of a file beside",
		"files = ['absent.sh']":                        "there is no file absent.sh",
		"failures.f = {match = 'x', means = 'absent'}": "must be one of fine, deferred, gone",
	} {
		_, err := tryToy(t, child)
		assert.ErrorContains(t, err, want, child)
	}
}

func TestUnknownParentHidesNoOtherMistake(t *testing.T) {
	problems, err := catalogOver(folderWith(t, map[string]string{"toy.toml": toyScheduler})).Validate("",
		[]byte("extends = 'toyy'\ntitel = 'x'"))
	require.NoError(t, err)
	assert.EqualError(t, problems.Err(), "line 1: extends: there is no definition \"toyy\"; the nearest is \"toy\"\n"+
		`line 2: titel: unknown key; the nearest is "title"`)
}

func TestBrokenFileHarmsNoOtherAndCanBeMended(t *testing.T) {
	folder := folderWith(t,
		map[string]string{"toy.toml": toyScheduler, "bad.toml": "kind = ", ".#toy.toml": "x", "notes.txt": "x"})
	catalog := catalogOver(folder)
	own := map[string]definitions.Entry{}
	for _, entry := range catalog.List("") {
		if entry.Source != "built-in" {
			own[entry.Name] = entry
		}
	}
	assert.Len(t, own, 2)
	assert.Contains(t, own["bad"].Error, "bad.toml:1")
	assert.Equal(t,
		definitions.Entry{Name: "toy", Kind: definitions.Scheduler, Title: "Toy",
			Source: filepath.Join(folder, "toy.toml")}, own["toy"])
	assert.NotContains(t, catalog.List(definitions.Launcher), own["toy"])

	for _, title := range []string{"mended", "changed again"} {
		require.NoError(t,
			os.WriteFile(filepath.Join(folder, "bad.toml"), []byte(toyProfiler+"title = '"+title+"'"), 0o600))
		d, err := catalog.Load("bad")
		require.NoError(t, err)
		assert.Equal(t, title, d.Title)
	}
}

func TestFilesComeFromTheNearestLayer(t *testing.T) {
	base := folderWith(t,
		map[string]string{"p.toml": toyProfiler + "files = ['a.sh', 'b.sh']", "a.sh": "base", "b.sh": "base\r\n"})
	d, err := catalogOver(folderWith(t, map[string]string{"p.toml": "extends = 'p'", "a.sh": "own"}), base).Load("p")
	require.NoError(t, err)
	assert.Equal(t, map[string][]byte{"a.sh": []byte("own"), "b.sh": []byte("base\n")}, d.FileContents())

	_, err = catalogOver(folderWith(t,
		map[string]string{"p.toml": "extends = 'p'", "a.sh": strings.Repeat("#", document.MaxSize+1)}), base).Load("p")
	assert.ErrorContains(t, err, "a.sh is over the limit")
}

func TestUntidyFileMeansTheSame(t *testing.T) {
	describe := func(text string) string {
		d, err := catalogOver(folderWith(t, map[string]string{"toy.toml": text})).Load("toy")
		require.NoError(t, err)
		encoded, err := json.Marshal(d)
		require.NoError(t, err)
		return string(encoded)
	}
	crlf := strings.ReplaceAll(toyScheduler, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, text := range map[string]string{
		"CRLF": crlf, "BOM": "\ufeff" + toyScheduler, "UTF-16LE": little, "UTF-16BE": big,
		"blank lines": "\n\n" + strings.ReplaceAll(toyScheduler, "\n[", " \n\t\n\n  ["),
		"letter case": strings.NewReplacer("kind", "KIND", "scheduler", "Scheduler", "[directives]", "[Directives]",
			"argv", "Argv", "regex", "REGEX", "5s", "5S").Replace(toyScheduler),
	} {
		assert.Equal(t, describe(toyScheduler), describe(text), name)
	}
}

func TestVerbsLeaveOutTheCommandsThatOnlyHelp(t *testing.T) {
	d := toyWith(t,
		"commands.queues = { argv = ['q'], parser = 'p', merge = 'limits' }\n"+
			"commands.limits = { argv = ['l'], parser = 'p' }\n"+
			"parsers.p = { format = 'rows', columns = ['name'] }")
	assert.Contains(t, d.Verbs(), "queues")
	assert.NotContains(t, d.Verbs(), "limits")
}

func TestMistakesInAProfiler(t *testing.T) {
	for text, want := range map[string]string{
		"commands.chek.argv = ['x']":       `commands.chek: Slipway never runs a command of this name`,
		"variants.when = '{{.launcher}}'":  "variants: needs commands.variants, with a parser",
		"build.conflicts.x.flags = ['-p']": "build.conflicts.x: needs both flags and message",
		"generate.'../x' = ['a']":          "is not a plain name for a file",
		"build.folder = '{{.flavour}}'":    "build.folder: there is no .flavour",
	} {
		_, err := catalogOver(folderWith(t, map[string]string{"p.toml": toyProfiler + text})).Load("p")
		assert.ErrorContains(t, err, want)
	}
}
