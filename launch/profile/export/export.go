// Package export writes a profile for other viewers: pprof, TAU's ParaProf, and any browser.
package export

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"slipway/definitions/fault"
	"slipway/launch/profile"
)

// Format is a kind of export.
type Format string

// The formats. TAU is a folder, and the others are one file.
const (
	HTML  Format = "html"
	Pprof Format = "pprof"
	TAU   Format = "tau"
)

// Choices returns every format.
func (Format) Choices() []string { return []string{string(HTML), string(Pprof), string(TAU)} }

// Options says what to export, and how to present it.
type Options struct {
	Title string
	// Details are names and values that describe the run, such as its tool, job, command and date.
	Details [][2]string
	// Query narrows the ranks and threads. Every metric is exported, and the query's is shown first.
	Query profile.Query
	// Editor is the URL scheme of the page's links to source lines. The default is vscode.
	Editor string
	// NoSource keeps the text of source files out of the page.
	NoSource bool
}

// Write exports a run to output, which must be absent, empty, or an earlier export in that
// format. It returns the run's warnings, and after them those about the export.
func Write(
	ctx context.Context, run *profile.Run, format Format, output string, options Options,
) (warnings []string, err error) {
	var problems fault.Problems
	if !slices.Contains(format.Choices(), string(format)) {
		problems.Add("format", "%.80q is not a format; the choices are html, pprof and tau", format)
	}
	if output == "" {
		problems.Add("output", "name the file or folder to write")
	}
	if options.Editor != "" && !isEditorScheme(options.Editor) {
		problems.Add("editor", "%.80q is not an editor's URL scheme, such as vscode, vscodium, cursor or zed",
			options.Editor)
	}
	chosen, err := newSelection(run, options.Query)
	problems = append(problems, fault.ProblemsOf(err)...)
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	if err != nil {
		return nil, err
	}
	output, err = filepath.Abs(output)
	if err != nil {
		return nil, err
	}

	switch format {
	case HTML:
		err = replaceFile(ctx, output, pageMark, func(w io.Writer) error { return writePage(ctx, w, chosen, options) })
	case Pprof:
		err = replaceFile(ctx, output, pprofMark, func(w io.Writer) error { return writePprof(ctx, w, chosen, options) })
	case TAU:
		err = replaceFolder(ctx, output, isTAUExport, func(folder string) error {
			return writeTAU(ctx, folder, chosen, options)
		})
	}
	if err != nil {
		return nil, err
	}
	return chosen.warnings, nil
}
