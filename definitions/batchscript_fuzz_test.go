package definitions_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/document"
)

// A script that is edited keeps its commands, and the scheduler finds in it the options that Slipway says it has.
func FuzzEditScript(f *testing.F) {
	catalog := definitions.NewCatalog(nil)
	files, _ := filepath.Glob("../testdata/imports/*/*")
	require.NotEmpty(f, files)
	var schedulers []*definitions.Definition
	for i, file := range files {
		d, err := catalog.Load(filepath.Base(filepath.Dir(file)))
		require.NoError(f, err)
		schedulers = append(schedulers, d)
		data, err := os.ReadFile(file)
		require.NoError(f, err)
		script, _, _ := strings.Cut(string(data), "--- want\n")
		f.Add(uint8(i), script, uint8(i))
	}
	f.Fuzz(func(t *testing.T, which uint8, text string, overridden uint8) {
		d := schedulers[int(which)%len(schedulers)]
		text += "\n\n./solver\n"
		script, err := d.ReadScript(text)
		if err != nil || len(script.Directives) == 0 || strings.ContainsAny(document.Text([]byte(text)), "\r\ufeff") {
			return
		}
		override := definitions.Directive{Line: script.Directives[int(overridden)%len(script.Directives)]}
		overrides := definitions.Overrides{Directives: []definitions.Directive{override}, Keys: []string{"cwd"}}
		edited, err := d.EditScript(&script, nil, overrides)
		require.NoError(t, err)
		again, err := d.ReadScript("#!/bin/sh\n" + edited.Header + edited.Rest)
		require.NoError(t, err)
		var options []string
		for _, option := range again.Options {
			options = append(options, option.Text)
		}
		require.Equal(t, edited.Options, options)

		commands := func(body string) []string {
			return slices.DeleteFunc(strings.Split(body, "\n"), func(line string) bool {
				trimmed := strings.TrimSpace(line)
				return trimmed == "" || trimmed[0] == '#' || d.Script.ReadsPast.Matches(line+"\n")
			})
		}
		require.Equal(t, commands(script.Body), commands(again.Body))
	})
}
