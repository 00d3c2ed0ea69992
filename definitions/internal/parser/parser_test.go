package parser_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/document"
	"slipway/definitions/internal/parser"
)

const jsonParser = `format = "json"
path = "data.jobs"
[fields]
nativeId = '{{or .id .key}}'
cores = '{{sum .cpus}}'
user = '{{index . "owner.name"}}'`

var samples = []struct {
	name, parser, output, records string
	unread                        []string
}{
	{
		"regex", `format = "regex"
pattern = 'Job <(?P<nativeId>\d+)>(?: to <(?P<queue>[^>]+)>)?'`,
		"chatter\n> Job <1> to <a-b.c>. Job <2>\nserver down\nJob <3>\nbye",
		`[{"nativeId":"1","queue":"a-b.c"},{"nativeId":"2"},{"nativeId":"3"}]`, []string{"chatter", "server down", "bye"},
	},
	{
		"regex that can match nothing", `format = "regex"
pattern = '(?m)^(?P<nativeId>\d*)'`,
		"refused\n", `null`, []string{"refused"},
	},
	{
		"regex across lines", `format = "regex"
pattern = 'id (?P<nativeId>\d+)\n(?P<name>\w+)\n'`,
		"id 1\nab\nrest\n", `[{"nativeId":"1","name":"ab"}]`, []string{"rest"},
	},
	{
		"rows by white space", `format = "rows"
ignore = '^ID'
pattern = '^\s*\d'
empty = ["-"]
columns = ["nativeId", "exitCode", "name"]`,
		"ID EXIT NAME\n 1\t-  two  spaces \n\n2 0 x\n3 short\nno such job here\n",
		`[{"nativeId":"1","name":"two  spaces"},{"nativeId":"2","exitCode":0,"name":"x"}]`,
		[]string{"3 short", "no such job here"},
	},
	{
		"rows with states and cases", `format = "rows"
delimiter = "|"
columns = ["nativeId", "nativeState", "code", "hosts", "reason"]
fields = {exitCode = '{{match "^(\\d+):" .code}}', signal = '{{match ":(\\d+)" .code}}', nodes = '{{hostlist .hosts}}'}
states = {S = "suspended", s = "queued", F = "completed"}
cases.step = {when = {nativeId = '\.'}, skip = true}
cases.bad = {when = {state = "completed", code = '[1-9]'}, set = {state = "failed"}}
cases.killed = {when = {state = "failed", signal = '^[1-9]'}, set = {exitCode = ""}}`,
		"1|S||n[1-2],n1|a|b\n2|s|||\n3|F|0:0||\n3.0|F|||\n4|F|0:9||\n5|?|||\n",
		`[{"nativeId":"1","nativeState":"S","state":"suspended","nodes":["n1","n2"],"reason":"a|b"},
		{"nativeId":"2","nativeState":"s","state":"queued"}, {"nativeId":"3","nativeState":"F","state":"completed","exitCode":0},
		{"nativeId":"4","nativeState":"F","state":"failed","signal":"KILL"}, {"nativeId":"5","nativeState":"?"}]`, nil,
	},
	{
		"rows that name their own states", `format = "rows"
columns = ["nativeId", "state"]`,
		"1 running\n2 sleepy\n", `[{"nativeId":"1","state":"running"},{"nativeId":"2","nativeState":"sleepy"}]`, nil,
	},
	{
		"blocks with wrapped lines", `format = "blocks"
start = '^Job Id: (?P<nativeId>\S+)'
wrap = '^\t'
delimiter = " = "
fields.nodes = '{{matchAll "([^+/]+)/" .exec_host}}'`,
		"banner\nJob Id: 1.s\n  name = a = \n\tb\n  exec_host = n1/0+no\n\tde2/0\n  name = later\n\nJob Id: 2\n\t.s\n",
		`[{"nativeId":"1.s","name":"a = b","nodes":["n1","node2"]},{"nativeId":"2.s"}]`, []string{"banner"},
	},
	{
		"blocks of pairs", `format = "blocks"
start = '^Job <'
wrap = '^ {4}'
pair = '(\w+) <([^>]*)>'
fields = {nativeId = '{{.Job}}', queue = '{{.Queue}}', exitCode = '{{match "code (\\d+)" .text}}'}`,
		"Job <7>, Que\n    ue <long>\nExited with co\n    de 3.\n", `[{"nativeId":"7","queue":"long","exitCode":3}]`, nil,
	},
	{
		"json list", jsonParser,
		"[INFO] hello\n" + `{"data":{"jobs":[{"id":9007199254740993,"cpus":[4,4],"nodes":["a\u0000",null,"a"],"owner":{"name":"é"},"name":null}]}}` + "\nserver down\n",
		`[{"nativeId":"9007199254740993","cores":8,"nodes":["a"],"user":"é"}]`, []string{"[INFO] hello", "server down"},
	},
	{
		"json objects, one for each server", jsonParser,
		`{"data":{"jobs":{"2":{},"1":{}}}}` + "\n" + `{"data":{"jobs":{"3":{}}}}`,
		`[{"nativeId":"1"},{"nativeId":"2"},{"nativeId":"3"}]`, nil,
	},
	{"json without jobs", jsonParser, `{"version":1}`, `null`, nil},
	{"json at the root", `format = "json"`, " [\n{\"name\":\"q\",\"default\":true}]", `[{"name":"q","default":true}]`,
		nil},
}

func load(t testing.TB, text string) *parser.Parser {
	t.Helper()
	file, err := document.Parse("", []byte(text))
	require.NoError(t, err)
	var p parser.Parser
	require.Empty(t, file.Decode(&p))
	return &p
}

func read(p *parser.Parser, output string) (records []parser.Record, unread []string, err error) {
	unread, err = p.Read(strings.NewReader(output), func(record parser.Record) { records = append(records, record) })
	return records, unread, err
}

func TestFormats(t *testing.T) {
	for _, c := range samples {
		t.Run(c.name, func(t *testing.T) {
			p := load(t, c.parser)
			require.Empty(t, p.Check())
			for _, lineEnd := range []string{"\n", "\r\n"} {
				records, unread, err := read(p, strings.ReplaceAll(c.output, "\n", lineEnd))
				require.NoError(t, err)
				encoded, err := json.Marshal(records)
				require.NoError(t, err)
				assert.JSONEq(t, c.records, string(encoded))
				assert.Equal(t, c.unread, unread)
			}
		})
	}
}

func TestDamagedJSONIsNotAnEmptyQueue(t *testing.T) {
	for _, output := range []string{`{"data":{"jobs":[{"id":1}`, "[\n{", `{"data":{"jobs":"server down"}}`} {
		_, _, err := read(load(t, jsonParser), output)
		assert.Error(t, err, output)
	}
}

func TestValueWrappedOverAHundredThousandLines(t *testing.T) {
	p := load(t, "format = 'blocks'\nstart = '^Job'\nwrap = '^\t'\ndelimiter = '='")
	records, _, err := read(p, "Job\nname="+strings.Repeat("\n\t0123456789", 100_000))
	require.NoError(t, err)
	require.Len(t, records, 1)
	assert.Len(t, records[0].Name, 1_000_000)
}

func TestCheck(t *testing.T) {
	const rows = "format = 'rows'\ncolumns = ['code']\n"
	for text, want := range map[string]string{
		"":                                    "format: is required",
		"format = 'regex'\npattern = '(a)'":   "pattern: the regex format needs",
		"format = 'rows'":                     "columns: ",
		"format = 'blocks'":                   "start: ",
		rows + "pair = '(a)'":                 "pair: needs two groups",
		rows + "states.R = 'run'":             `states.R: "run" is not a state; the nearest is "running"`,
		rows + "cases.a.set.state = 'faild'":  `cases.a.set.state: "faild" is not a state`,
		rows + "fields.state = 'up'":          `fields.state: "up" is not a state`,
		rows + "fields.exitCode = '{{.cod}}'": `fields.exitCode: the records have no key "cod"; the nearest is "code"`,
		rows + "cases.a.when.cod = 'x'":       `cases.a.when: the records have no key "cod"`,
	} {
		assert.ErrorContains(t, load(t, text).Check().Err(), want, text)
	}
}

func TestSignalName(t *testing.T) {
	for written, want := range map[string]string{"sigterm": "TERM", "15": "TERM", "USR1": "USR1", "31": "SYS", "0": "",
		"32": "", "-9": "", "x": ""} {
		assert.Equal(t, want, parser.SignalName(written), written)
	}
}

func FuzzRead(f *testing.F) {
	var parsers []*parser.Parser
	for _, c := range samples {
		parsers = append(parsers, load(f, c.parser))
		f.Add(c.output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		for _, p := range parsers {
			records, unread, err := read(p, output)
			again, _, againErr := read(p, output)
			require.Equal(t, err, againErr)
			require.Len(t, again, len(records))
			require.LessOrEqual(t, len(unread), 40)
			for _, record := range records {
				require.NotContains(t, record.NativeID+record.Name+strings.Join(record.Nodes, ""), "\x00")
			}
		}
	})
}
