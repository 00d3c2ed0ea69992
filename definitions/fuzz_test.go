package definitions_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// A definition is refused with the line of each mistake, whatever its line ends, or else can be used.
func FuzzValidate(f *testing.F) {
	for _, seed := range []string{
		toyScheduler, toyScheduler + toyAttributes, toyScheduler + toyImport, "a = '''\n", "[[a.b]]\n\"\" = {}",
		"\xff\xfek\x00", "remove = ['.']",
		"extends = 'srun'\nremove = ['run.options']\n" +
			"values.a = '{{range list 1 2}}{{add . 1 | hms}}{{end}}'\nenv.A = '{{first 2 .values.a}}'",
	} {
		f.Add([]byte(seed))
	}
	files, _ := filepath.Glob("builtin/*.toml")
	for _, file := range files {
		// The large ones would slow each run tenfold.
		if data, _ := os.ReadFile(file); len(data) < 6<<10 {
			f.Add(data)
		}
	}
	folder := f.TempDir()
	path := filepath.Join(folder, "fuzzed.toml")
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(path, data, 0o600))
		d, err := catalogOver(folder).Load("fuzzed")
		if err == nil {
			use(t, d)
			return
		}
		problems, text := fault.ProblemsOf(err), document.Text(data)
		require.True(t, len(problems) > 0 || fault.Is(err, fault.Limit), err)
		_, errSyntax := document.Parse(path, data)
		for _, problem := range problems {
			require.NotEmpty(t, problem.Message)
			require.NotEmpty(t, problem.File)
			require.True(t, problem.File != path || problem.Line <= 1+strings.Count(text, "\n"), problem)
			// Only what is missing has no line.
			require.True(t, problem.Line > 0 || (errSyntax == nil && problem.Key != ""), problem)
		}
		if errSyntax == nil && !strings.ContainsAny(text, "\r\ufeff") {
			again, err := catalogOver(folder).Validate(path, []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
			require.NoError(t, err)
			require.ElementsMatch(t, problems, again)
		}
	})
}

// use renders and parses with all that a definition has. Any failure must be of a known kind.
func use(t *testing.T, d *definitions.Definition) {
	known := func(results ...any) {
		err, _ := results[len(results)-1].(error)
		require.False(t, fault.Is(err, fault.Internal), "%v", err)
	}
	known(json.Marshal(d))
	known(d.ReadScript(d.Script.Prefix + " -N 'a b' -l nodes=2,x=1\n"))
	scope, err := d.Scope(definitions.Variables{Resources: definitions.Resources{Ranks: new(4), Walltime: "1h",
		Memory: "1G", Queue: "q"}}, nil)
	known(err)
	if err != nil {
		return
	}
	known(scope.Check())
	known(scope.Env())
	known(scope.Run())
	known(scope.Directives())
	known(scope.Script())
	known(scope.Files())
	for _, name := range d.Commands.Keys() {
		known(scope.Command(name))
		known(d.Parse(name, "12 a b\nkey = value\n{\"a\": [1]}\n", "", 0))
	}
}

var recording = regexp.MustCompile(`(?s)exit: (\d+)\n--- stdout\n(.*?)--- stderr\n(.*?)--- want\n`)

// Any output of any command of a built-in scheduler gives sound records or an error, however it arrives.
func FuzzSchedulerOutput(f *testing.F) {
	type command struct {
		*definitions.Definition
		name string
	}
	var commands []command
	catalog := catalogOver()
	for _, entry := range catalog.List(definitions.Scheduler) {
		d, err := catalog.Load(entry.Name)
		require.NoError(f, err)
		for _, name := range d.Commands.Keys() {
			if !d.Detects() && d.Extends != "" {
				// A site's variant has its parent's parsers.
				break
			}
			f.Add(uint16(len(commands)), "1 2 3\n", "", uint8(0))
			files, _ := filepath.Glob(filepath.Join("../testdata/output", entry.Name, name+".*"))
			for _, file := range files {
				data, _ := os.ReadFile(file)
				parts := recording.FindStringSubmatch(string(data))
				code, _ := strconv.ParseUint(parts[1], 10, 8)
				f.Add(uint16(len(commands)), parts[2], parts[3], uint8(code))
			}
			commands = append(commands, command{d, name})
		}
	}
	states := strings.Fields("queued held running suspended completed failed cancelled unknown " +
		"open closed stopped idle mixed busy offline down")
	f.Fuzz(func(t *testing.T, which uint16, stdout, stderr string, code uint8) {
		c := commands[int(which)%len(commands)]
		records, err := c.Parse(c.name, stdout, stderr, int(code))
		require.False(t, fault.Is(err, fault.Internal), "%s %s: %v", c.Name, c.name, err)
		for _, record := range records {
			require.True(t, record.State == "" || slices.Contains(states, record.State), "%s %s: %+v", c.Name, c.name,
				record)
			require.False(t, record.State == "completed" && record.ExitCode != nil && *record.ExitCode != 0,
				"%s %s: %+v", c.Name, c.name, record)
			require.NotContains(t, record.NativeID+record.Name+strings.Join(record.Nodes, ""), "\x00")
		}
		if c.name == definitions.Submit && c.Commands.Get(c.name).Parser != "" && err == nil {
			require.NotEmpty(t, records[0].NativeID)
		}
		if text := document.Text([]byte(stdout)); !strings.Contains(text, "\r") {
			again := []definitions.Record{}
			c.Read(c.name, iotest.OneByteReader(strings.NewReader(strings.ReplaceAll(text, "\n", "\r\n"))),
				func(record definitions.Record) { again = append(again, record) })
			require.Equal(t, records, again, "%s %s", c.Name, c.name)
		}
	})
}
