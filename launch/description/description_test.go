package description_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
	"slipway/resourcemgr"
)

// Stored launches are compared as JSON text, so a repeat of an older job would be a conflict if this order changed.
// A new key may go anywhere, provided that it is left out when it is empty.
func TestTheOrderOfKeysIsTheStoredOne(t *testing.T) {
	const stored = `{"manager":"m","name":"n","program":"p","args":["a"],"script":"s","scriptText":"t","cwd":"c",` +
		`"env":{"A":"1"},"modules":["gcc"],"setup":"true","stdin":"i","stdout":"o","stderr":"e","mergeOutput":true,` +
		`"resources":{"ranks":2},"attributes":{"a":"b"},"launcher":"l","array":"1-2","after":[{"id":"j"}],` +
		`"hold":true,"interactive":true,"labelOutput":true,` +
		`"sync":{"from":"f","exclude":["x"],"isolate":true,"overwrite":true,"copy":false},"sourceMap":{"a":"b"},` +
		`"build":{"command":"make","flags":["-g"],"only":true},"profile":{"tool":"perf"},"debug":{},` +
		`"wrapper":["w"]}`
	var d description.Description
	require.NoError(t, document.DecodeJSON([]byte(stored), &d).Err())
	encoded, err := json.Marshal(d)
	require.NoError(t, err)
	assert.Equal(t, stored, string(encoded))

	encoded, err = json.Marshal(description.Description{Sync: &description.Sync{}, Build: &description.Build{}})
	require.NoError(t, err)
	assert.Equal(t, `{"sync":{},"build":{}}`, string(encoded))
}

func TestEachMistakeIsNamedByItsKey(t *testing.T) {
	for text, want := range map[string][]string{
		`{"program":"a"}`:                                          nil,
		`{"build":{"only":true}}`:                                  nil,
		`{"script":"a","launcher":"None"}`:                         nil,
		`{"program":"a","stdin":"/dev/null","stdout":"/dev/null"}`: nil,
		`{}`:                            {"program"},
		`{"script":"a","wrapper":[""]}`: {"wrapper", "wrapper[0]"},
		`{"program":"a","wrapper":["a","\u0000"]}`:               {"wrapper"},
		`{"program":"a","script":"b","scriptText":"c"}`:          {"program", "script"},
		`{"script":"a","launcher":"srun","labelOutput":true}`:    {"launcher", "labelOutput"},
		`{"program":"a","profile":{},"debug":{}}`:                {"debug"},
		`{"program":"a","interactive":true,"array":"1-2"}`:       {"array"},
		`{"program":"a","interactive":true,"hold":true}`:         {"hold"},
		`{"program":"a","interactive":true,"stdout":"x"}`:        {"interactive"},
		`{"program":"a","stdin":"x","stderr":"x"}`:               {"stdin"},
		`{"program":"a\u0000","env":{"A":"\u0000"}}`:             {"program", "env.A"},
		`{"program":"a","env":{"1":"","PWD":"","slipway_x":""}}`: {"env.1", "env.PWD", "env.slipway_x"},
		`{"program":"a","modules":["gcc/12","a b"]}`:             {"modules[1]"},
		`{"program":"a","build":{"flags":"-g -I$HOME"}}`:         {"build.flags"},
		`{"program":"a","array":"x"}`:                            {"array"},
	} {
		var d description.Description
		require.NoError(t, document.DecodeJSON([]byte(text), &d).Err(), text)
		assert.ElementsMatch(t, want, launchtest.Keys(d.Check().Err()), text)
	}
}

func TestASyncNeedsASourceAndSparesTheHomeFolder(t *testing.T) {
	site := &resourcemgr.Site{Config: resourcemgr.Config{Host: "forge"}, Origin: t.TempDir()}
	keys := func(cwd string, sync description.Sync) []string {
		d := description.Description{Cwd: cwd, Sync: &sync}
		return launchtest.Keys(d.CheckSync(site).Err())
	}
	assert.Empty(t, keys("app", description.Sync{}))
	assert.Equal(t, []string{"sync.from"}, keys("app", description.Sync{From: "absent"}))
	assert.Equal(t, []string{"cwd"}, keys("", description.Sync{}))
	assert.Equal(t, []string{"cwd"}, keys("", description.Sync{Copy: new(false), Isolate: true}))
}

func TestARemedyNeverMakesALaunchBeginToCopy(t *testing.T) {
	remedies := func(sync *description.Sync) (written []string) {
		err := (&description.Description{Sync: sync}).WithRemedies(fault.Clashing(fault.Clash{}, "it would change"))
		for _, remedy := range fault.Of(err).Clash.Remedies {
			written = append(written, string(remedy.Sync))
		}
		return written
	}
	assert.Equal(t, []string{`{"isolate":true,"copy":false}`, `{"overwrite":true,"copy":false}`}, remedies(nil))
	assert.Equal(t, []string{`{"isolate":true,"overwrite":true}`}, remedies(&description.Sync{Isolate: true}))
}

func TestADebuggersFormStartsWithTheKeysThatAllHave(t *testing.T) {
	catalog := definitions.NewCatalog(nil)
	gdb, err := catalog.Load("gdb")
	require.NoError(t, err)
	assert.Equal(t, []string{"mode", "ranks", "gdb"}, description.Form(gdb).PropertyOrder[:3])
	gprof, err := catalog.Load("gprof")
	require.NoError(t, err)
	assert.NotContains(t, description.Form(gprof).Properties, "mode")
}
