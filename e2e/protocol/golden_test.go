package protocol

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

var update = flag.Bool("update", false, "rewrite what follows the want line of each file in testdata")

// eachCase runs on the files testdata/KIND/DEFINITION/*. Each is an input, then
// a line "--- want", then what the service should make of the input. The files of a definition share a service.
func eachCase(t *testing.T, kind string, run func(c *st.Client, definition, name, input string) string) {
	t.Parallel()
	const divider = "--- want\n"
	folders, err := filepath.Glob(st.Repository("testdata", kind, "*"))
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		definition := filepath.Base(folder)
		t.Run(definition, func(t *testing.T) {
			c := st.Serve(t)
			files, err := filepath.Glob(filepath.Join(folder, "*"))
			require.NoError(t, err)
			for _, file := range files {
				data, err := os.ReadFile(file)
				require.NoError(t, err)
				input, want, _ := strings.Cut(string(data), divider)
				got := run(c, definition, filepath.Base(file), input)
				if *update {
					require.NoError(t, os.WriteFile(file, []byte(input+divider+got), 0o644))
				} else {
					assert.Equal(t, want, got, file)
				}
			}
		})
	}
}

func failure(reply st.Message) string {
	return fmt.Sprintf("%s: %s\n", reply.Error.Data.Kind, reply.Error.Message)
}

var recording = regexp.MustCompile(`(?s)exit: (\d+)\n--- stdout\n(.*?)--- stderr\n(.*)`)

// The file COMMAND.CASE.txt is "$ command", "exit: N", "--- stdout", its bytes, "--- stderr", its bytes.
func TestSchedulerOutput(t *testing.T) {
	eachCase(t, "output", func(c *st.Client, definition, name, input string) string {
		parts := recording.FindStringSubmatch(input)
		require.NotNil(c.T, parts)
		code, _ := strconv.Atoi(parts[1])
		command, _, _ := strings.Cut(name, ".")
		id := c.Send("definition/parse", M{
			"name":     definition,
			"command":  command,
			"stdout":   parts[2],
			"stderr":   parts[3],
			"exitCode": code,
		})
		if reply := c.Reply(id); reply.Error != nil {
			return failure(reply)
		}
		var got strings.Builder
		for _, record := range st.Result[struct{ Records []json.RawMessage }](c, id).Records {
			fmt.Fprintf(&got, "%s\n", record)
		}
		return got.String()
	})
}

var (
	// The end of a script, and the step into the default folder, are the same everywhere.
	boilerplate = regexp.MustCompile(`(?s)\n# The rest is Slipway.*|\tslipway_cd /WORK\n`)
	filesFolder = regexp.MustCompile(`files/[0-9a-f]{12}`)
	// A scheduler's hostfileVariables are in the job's settings.
	hostfileVariable = regexp.MustCompile(` \|\| export (.*)`)
)

// The file is a slipway.toml, whose launches are previewed on a manager of the definition.
func TestPreviews(t *testing.T) {
	eachCase(t, "previews", func(c *st.Client, definition, _, input string) string {
		c.Write("slipway.toml", input)
		c.Do("manager/add", M{"name": "m", "definition": definition, "directory": "/shared"})
		launches := st.Call[struct{ Launches map[string]M }](c, "launch/list", M{}).Launches
		var got strings.Builder
		for _, name := range slices.Sorted(maps.Keys(launches)) {
			launches[name]["manager"] = "m"
			fmt.Fprintf(&got, "== %s\n", name)
			id := c.Send("job/preview", M{"launch": launches[name], "directory": "/WORK"})
			if reply := c.Reply(id); reply.Error != nil {
				got.WriteString(failure(reply))
				continue
			}
			preview := st.Result[struct {
				Script, Stdin     string
				Command, Warnings []string
				Files             map[string]string
			}](c, id)
			fmt.Fprintln(&got, strings.TrimSuffix("$ "+strings.Join(preview.Command, " ")+" < "+preview.Stdin, " < "))
			for _, warning := range preview.Warnings {
				fmt.Fprintln(&got, "warning:", warning)
			}
			got.WriteString(boilerplate.ReplaceAllString(preview.Script, ""))
			for _, found := range hostfileVariable.FindAllStringSubmatch(preview.Files["settings.sh"], -1) {
				fmt.Fprintln(&got, "for the launcher:", found[1])
			}
		}
		return filesFolder.ReplaceAllString(got.String(), "files")
	})
}

// The file is a batch script. It must import the same with CRLF and a byte order mark.
func TestImports(t *testing.T) {
	eachCase(t, "imports", func(c *st.Client, definition, _, input string) string {
		c.Do("manager/add", M{"name": "m", "definition": definition})
		imported := st.Call[struct{ Launch json.RawMessage }](c, "launch/import", M{"text": input})
		fromWindows := c.Write("script", "\ufeff"+strings.ReplaceAll(input, "\n", "\r\n"))
		require.Equal(c.T, imported, st.Call[struct{ Launch json.RawMessage }](c, "launch/import", M{"path": fromWindows}))
		st.Call[any](c, "job/preview", M{"launch": imported.Launch})
		var got bytes.Buffer
		require.NoError(c.T, json.Indent(&got, imported.Launch, "", "  "))
		return got.String() + "\n"
	})
}

// On a terminal, INT may be a Ctrl-C that the program survives.
func TestOnlyABatchJobIsStoppedByItsSchedulersSignal(t *testing.T) {
	t.Parallel()
	c := st.NewHome(t).Serve()
	c.Do("manager/add", M{"name": "m", "definition": "lsf"})
	for interactive, want := range map[bool]string{false: "INT", true: "''"} {
		launch := M{"manager": "m", "program": "true", "interactive": interactive, "resources": M{"walltime": "2m"}}
		preview := st.Call[struct{ Files map[string]string }](c, "job/preview", M{"launch": launch})
		require.Contains(t, preview.Files["settings.sh"], "\nslipway_stop="+want+"\nslipway_walltime=120\n")
	}
}
