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

	"slipway/definitions"
)

// testdata/earlier stands for what sites have written against earlier releases. It is never rewritten.

func readEarlier(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "earlier", name))
	require.NoError(t, err)
	return string(data)
}

// Each line of names.txt is a built-in scheduler, one of its tables, and the entries that a site may name there.
func TestTheBuiltInSchedulersKeepTheirNames(t *testing.T) {
	keys := map[string][]string{}
	for line := range strings.Lines(readEarlier(t, "names.txt")) {
		words := strings.Fields(line)
		for _, entry := range words[2:] {
			keys[words[0]] = append(keys[words[0]], words[1]+"."+entry)
		}
	}
	require.NotEmpty(t, keys)
	for name, removed := range keys {
		list, err := json.Marshal(removed)
		require.NoError(t, err)
		problems, err := catalogOver().Validate("", fmt.Appendf(nil, "extends = %q\nremove = %s\n", name, list))
		require.NoError(t, err)
		require.NotEmpty(t, problems, "%s has no commands left", name)
		for _, problem := range problems {
			assert.NotEqual(t, "remove", problem.Key, "%s: %s", name, problem.Message)
		}
	}
}

// The first release's torque.toml and openlava.toml override and remove much of pbs and lsf, as a site's file might.
func TestFilesThatExtendTheBuiltInOnesReadJobsAsBefore(t *testing.T) {
	catalog := catalogOver(filepath.Join("testdata", "earlier"))
	want := readEarlier(t, "jobs.txt")
	var got strings.Builder
	for line := range strings.Lines(want) {
		if name, isHeading := strings.CutPrefix(strings.TrimSpace(line), "== "); isHeading {
			got.WriteString(summarize(t, catalog, name))
		}
	}
	require.NotEmpty(t, want)
	assert.Equal(t, want, got.String())
}

// summarize parses a recording, such as torque/status.ends.txt, into a heading and a line for each job.
func summarize(t *testing.T, catalog *definitions.Catalog, name string) string {
	t.Helper()
	d, err := catalog.Load(filepath.Dir(name))
	require.NoError(t, err)
	data, err := os.ReadFile(filepath.Join("..", "testdata", "output", name))
	require.NoError(t, err)
	command, _, _ := strings.Cut(filepath.Base(name), ".")
	records, err := d.Parse(command, recording.FindStringSubmatch(string(data))[2], "", 0)
	require.NoError(t, err, name)

	summary := "== " + name + "\n"
	for _, r := range records {
		exitCode, _ := json.Marshal(r.ExitCode)
		summary += fmt.Sprintf("%s %s %s %q %q %q\n", r.NativeID, r.State, exitCode, r.Signal, r.Reason, r.Stdout)
	}
	return summary
}
