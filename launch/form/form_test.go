package form_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/launch/form"
	"slipway/launch/internal/launchtest"
)

// editor is a client that has one form open.
type editor struct {
	*launchtest.Env
	form.Form
	t    *testing.T
	mode description.Mode
}

func newEditor(t *testing.T) *editor {
	e := &editor{Env: launchtest.New(t), t: t}
	e.AddManager("forge", "definition = 'slurm'\nhost = 'forge'\nlauncher = 'mpich'")
	return e
}

// ask sends a request as JSON, since a draft must survive that.
func (e *editor) ask(request form.Request) {
	e.t.Helper()
	request.Directory, request.Mode = e.Dir, e.mode
	encoded, err := json.Marshal(request)
	require.NoError(e.t, err)
	var received form.Request
	require.NoError(e.t, document.DecodeJSON(encoded, &received).Err())
	e.Form, err = e.Forms.Form(e.t.Context(), &received)
	require.NoError(e.t, err)
}

// enter takes keys and their texts in turn.
func (e *editor) enter(pairs ...string) {
	e.t.Helper()
	var edits []form.Edit
	for i := 0; i < len(pairs); i += 2 {
		edits = append(edits, form.Edit{Key: pairs[i], Text: pairs[i+1]})
	}
	e.ask(form.Request{Draft: &e.Draft, Edits: edits})
}

func (e *editor) pick(key, picked string) {
	e.ask(form.Request{Draft: &e.Draft, Edits: []form.Edit{{Key: key, Picked: picked}}})
}

func (e *editor) field(key string) form.Field {
	for _, section := range e.Sections {
		for _, field := range section.Fields {
			if field.Key == key {
				return field
			}
		}
	}
	return form.Field{}
}

func (e *editor) has(launch string) {
	e.t.Helper()
	encoded, err := json.Marshal(e.Draft.Launch)
	require.NoError(e.t, err)
	assert.JSONEq(e.t, launch, string(encoded))
}

func (e *editor) save(overwrite bool) error {
	launch, problems := e.Draft.Launch.Description()
	require.Empty(e.t, problems)
	return description.Save(e.RM, &description.Saving{
		Directory: e.Dir, Name: e.Draft.Name, Launch: launch, Base: e.Draft.Base, Overwrite: overwrite,
	})
}

func TestANewLaunchIsCopiedOnlyToAnotherMachine(t *testing.T) {
	e := newEditor(t)
	e.Write(description.ProjectFile, "[launch.Run]\nprogram = 'a'\n")
	e.ask(form.Request{})
	assert.Equal(t, "run2", e.Draft.Name)
	assert.True(t, e.Unsaved)
	e.has(`{"manager": "forge", "sync": {}, "cwd": "project"}`)
	e.enter("manager", "local")
	e.has(`{"manager": "local"}`)
	e.enter("manager", "forge", "sync.isolate", "true", "manager", "")
	e.has(`{"sync": {"isolate": true, "copy": false}}`)
	e.enter("sync.isolate", "false", "manager", "forge", "cwd", "/scratch/a", "manager", "local")
	e.has(`{"manager": "local", "sync": {}, "cwd": "/scratch/a"}`)

	t.Setenv("HOME", e.Dir)
	e.ask(form.Request{})
	e.has(`{"manager": "forge"}`)
}

func TestTextBecomesValuesAndBack(t *testing.T) {
	e := newEditor(t)
	e.ask(form.Request{})
	typed := []string{
		"program", " ./a ", "args", "-n\r\n\r\n two words\n", "env", "A=x=y\nB", "resources.ranks", " 4",
		"resources.exclusive", "true", "after", "j1\nj2 : any", "setup", "a\r\n  b\n", "wrapper", "env", "name", "007",
	}
	e.enter(typed...)
	e.has(`{"manager": "forge", "sync": {}, "cwd": "project", "program": "./a", "args": ["-n", " two words"],
		"env": {"A": "x=y", "B": ""}, "resources": {"ranks": 4, "exclusive": true}, "setup": "a\n  b\n", "name": "007",
		"after": [{"id": "j1"}, {"id": "j2", "on": "any"}], "wrapper": ["env"]}`)
	assert.Equal(t, "j1\nj2:any", e.field("after").Text)

	before := e.Draft.Launch
	for _, section := range e.Sections {
		for _, field := range section.Fields {
			e.enter(field.Key, field.Text)
			require.Equal(t, before, e.Draft.Launch, "entering the text that %s shows", field.Key)
		}
	}
	for i := 0; i < len(typed); i += 2 {
		e.enter(typed[i], "")
	}
	e.has(`{"manager": "forge", "sync": {}, "cwd": "project"}`)
}

func TestAnEditLeavesAFieldsOtherItemsAsTheyWere(t *testing.T) {
	e := newEditor(t)
	e.Write(description.ProjectFile, `[launch.solve]
program = "sh"
args = ["-c", "make\n./solve", "", " ", '""', '"a b"', 'C:\new']
env = {EMPTY = "", LINES = "1\nB=2"}
`)
	e.ask(form.Request{Saved: "solve"})
	assert.Equal(t, `-c
"make\n./solve"
""
" "
"\"\""
"a b"
C:\new`, e.field("args").Text)
	e.enter("args", e.field("args").Text+"\nmore", "env", e.field("env").Text+"\nNEW=1")
	require.NoError(t, e.save(false))
	saved, err := description.SavedLaunch(e.Dir, "solve")
	require.NoError(t, err)
	assert.EqualValues(t, []string{"-c", "make\n./solve", "", " ", `""`, `"a b"`, `C:\new`, "more"}, saved.Args)
	assert.EqualValues(t, map[string]string{"EMPTY": "", "LINES": "1\nB=2", "NEW": "1"}, saved.Env)
}

func TestEveryKeyThatAUserSetsHasAField(t *testing.T) {
	e := newEditor(t)
	e.ask(form.Request{})
	var without []string
	all := description.Description{}
	document.Walk(&all, func(key string, _ any) {
		for _, section := range e.Sections {
			for _, field := range section.Fields {
				if strings.HasPrefix(field.Key+".", key+".") {
					return
				}
			}
		}
		without = append(without, key)
	})
	assert.ElementsMatch(t, []string{"", "imported", "allocation", "wholeArray", "builtBy"}, without)
}

func TestEachProblemNamesItsField(t *testing.T) {
	e := newEditor(t)
	e.ask(form.Request{})
	e.enter("program", "a", "resources.ranks", "many", "modules", "gcc\na b", "attributes.constraint", "fast")
	e.enter("manager", "local")
	assert.Nil(t, e.Preview)
	assert.Equal(t, "many", e.field("resources.ranks").Text)
	for i := range e.Problems {
		e.Problems[i].Message = ""
	}
	assert.ElementsMatch(t, []form.Problem{
		{Key: "resources.ranks", Field: "resources.ranks"},
		{Key: "modules[1]", Field: "modules"},
		{Key: "attributes.constraint", Removable: true},
	}, e.Problems)

	e.enter("resources.ranks", "", "modules", "", "attributes.constraint", "")
	assert.Empty(t, e.Problems)
	assert.NotNil(t, e.Preview)
}

func TestSyncsKeysSwitchTheCopyingOnlyIfTheyAreAboutIt(t *testing.T) {
	e := newEditor(t)
	e.ask(form.Request{Draft: &form.Draft{Launch: description.Keys{}}})
	e.enter("sync.overwrite", "true")
	assert.Equal(t, "false", e.field("sync").Text)
	e.enter("sync.exclude", "*.o")
	e.has(`{"sync": {"overwrite": true, "exclude": ["*.o"]}}`)
	e.enter("sync", "false")
	e.has(`{"sync": {"overwrite": true, "copy": false}}`)
	e.enter("sync.overwrite", "false")
	e.has(`{}`)
}

func TestAModeShowsItsOwnTool(t *testing.T) {
	e := newEditor(t)
	e.ask(form.Request{})
	e.enter("program", "a", "profile.tool", "perf", "profile.frequency", "9", "debug.tool", "gdb", "debug.mode", "server")
	assert.Empty(t, e.Problems)
	require.NoError(t, e.save(false))

	e.mode = description.Debug
	e.enter()
	assert.Empty(t, e.field("profile.tool"))
	assert.EqualValues(t, "server", e.DebugMode)

	e.mode = description.Profile
	e.enter("profile.tool", "tau", "modules", "tau")
	assert.Empty(t, e.field("debug.tool"))
	assert.Equal(t, description.Keys{"tool": "tau"}, e.Draft.Launch.Table("profile"))
	assert.Contains(t, e.Choices, form.Lookup{Name: "tau", Manager: "forge", Modules: []string{"tau"}})
}

func TestWhatIsPickedHoldsInACopyOfTheProject(t *testing.T) {
	e := newEditor(t)
	e.ask(form.Request{})
	e.pick("program", filepath.Join(e.Dir, "solve.py"))
	e.pick("sync.from", filepath.Join(e.Dir, "src"))
	e.pick("stdin", filepath.Join(e.Dir, "src", "in.dat"))
	e.pick("cwd", e.Dir)
	for _, module := range []string{"gcc", "mpich", "gcc"} {
		e.pick("modules", module)
	}
	cwd, _ := json.Marshal(e.Dir)
	e.has(`{"manager": "forge", "program": "./solve.py", "sync": {"from": "src"}, "stdin": "in.dat",
		"modules": ["gcc", "mpich"], "cwd": ` + string(cwd) + `}`)
	e.enter("build.command", "make")
	assert.Equal(t, "forge", e.field("program").Browse.Manager)
	for picked, want := range map[string]string{"/home/ada/pi/bin/a": "./bin/a", "/home/ada/pi2/a": "/home/ada/pi2/a"} {
		e.ask(form.Request{Draft: &e.Draft, Edits: []form.Edit{{Key: "program", Picked: picked, Start: "/home/ada/pi"}}})
		assert.Equal(t, want, e.field("program").Text)
	}
}

func TestAnEditOfTheFileMeanwhileIsKept(t *testing.T) {
	e := newEditor(t)
	e.Write(description.ProjectFile, "[launch.a]\nprogram = 'a'\n")
	e.ask(form.Request{Saved: "a"})
	assert.False(t, e.Unsaved)
	e.enter("resources.ranks", "2")
	e.Write(description.ProjectFile, "[launch.a]\nprogram = 'b'\n")
	e.enter()
	e.has(`{"program": "b", "resources": {"ranks": 2}}`)

	e.Write(description.ProjectFile, "[launch.a] # mine\nprogram = 'b'\nresources.threads = 3\n")
	e.Draft.Name = "solve (1)"
	require.NoError(t, e.save(false))
	const saved = "[launch.\"solve (1)\"] # mine\nprogram = 'b'\nresources.threads = 3\nresources.ranks = 2\n"
	assert.Equal(t, saved, e.Read(description.ProjectFile))

	e.ask(form.Request{Saved: "solve (1)"})
	e.enter("resources.ranks", "4")
	e.Write(description.ProjectFile, strings.NewReplacer("= 2", "= 8", "'b'", "'c'").Replace(saved))
	e.enter()
	err := e.save(false)
	assert.True(t, fault.Is(err, fault.Conflict), err)
	assert.ErrorContains(t, err, "resources.ranks")
	require.NoError(t, e.save(true))
	assert.Equal(t, strings.NewReplacer("= 2", "= 4", "'b'", "'c'").Replace(saved), e.Read(description.ProjectFile))
}

func TestANewLaunchTakesNoOthersPlace(t *testing.T) {
	e := newEditor(t)
	e.ask(form.Request{})
	e.enter("manager", "", "program", "new")
	const other = "[launch.RUN]\nprogram = 'other'\n"
	e.Write(description.ProjectFile, other)
	assert.True(t, fault.Is(e.save(false), fault.Conflict))
	assert.Equal(t, other, e.Read(description.ProjectFile))
	require.NoError(t, e.save(true))
	assert.Equal(t, "[launch.run]\nprogram = \"new\"\n", e.Read(description.ProjectFile))
}
