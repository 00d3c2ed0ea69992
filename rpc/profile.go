package rpc

import (
	"path/filepath"

	"slipway/definitions/fault"
	"slipway/launch/profile"
	"slipway/launch/profile/collect"
	"slipway/launch/profile/export"
)

type reportParams struct {
	collect.Measured
	profile.Query
}

func reportProfile(r *request, p *reportParams) (*profile.Report, error) {
	run, err := r.launches.Profiles.Read(r.ctx, p.Measured, r.report)
	if err != nil {
		return nil, err
	}
	return run.Report(p.Query)
}

type linesParams struct {
	reportParams
	File string `json:"file,omitempty" jsonschema:"A source file on this machine, or the end of its path. Without it, the result has only the files and the hottest lines."`
}

func reportLines(r *request, p *linesParams) (*profile.LinesReport, error) {
	p.OnlyLines = true
	run, err := r.launches.Profiles.Read(r.ctx, p.Measured, r.report)
	if err != nil {
		return nil, err
	}
	return run.Lines(p.Query, p.File)
}

type compareParams struct {
	Before collect.Measured `json:"before"`
	After  collect.Measured `json:"after"`
	profile.Query
}

func compareProfiles(r *request, p *compareParams) (*profile.Comparison, error) {
	before, err := r.reportUnder("before", p.Before, p.Query)
	if err != nil {
		return nil, err
	}
	after, err := r.reportUnder("after", p.After, p.Query)
	if err != nil {
		return nil, err
	}
	return profile.Compare(before, after)
}

// reportUnder reports on a run that the params have under key, and names a mistake in that run by its whole key.
func (r *request) reportUnder(key string, run collect.Measured, query profile.Query) (*profile.Report, error) {
	report, err := reportProfile(r, &reportParams{run, query})
	problems := fault.ProblemsOf(err)
	if len(problems) > 0 && (problems[0].Key == "id" || problems[0].Key == "task") {
		return nil, problems.Under(key).Err()
	}
	return report, err
}

type exportParams struct {
	reportParams
	Format   export.Format `json:"format"`
	Output   string        `json:"output" jsonschema:"The file to write on this machine; for tau, a folder."`
	Editor   string        `json:"editor,omitempty" jsonschema:"The URL scheme of the page's links to source lines; vscode by default."`
	NoSource bool          `json:"noSource,omitempty" jsonschema:"Leave the text of source files out of the page."`
}

// Exported is the result of profile/export.
type Exported struct {
	Output   string   `json:"output" jsonschema:"Its absolute path."`
	Warnings []string `json:"warnings,omitempty"`
}

func exportProfile(r *request, p *exportParams) (result Exported, err error) {
	if p.Output == "" {
		return result, fault.At("output", "is required")
	}
	if result.Output, err = filepath.Abs(p.Output); err != nil {
		return result, err
	}
	run, err := r.launches.Profiles.Read(r.ctx, p.Measured, r.report)
	if err != nil {
		return result, err
	}
	options := export.Options{
		Title:    run.Title,
		Details:  run.Details,
		Query:    p.Query,
		Editor:   p.Editor,
		NoSource: p.NoSource,
	}
	result.Warnings, err = export.Write(r.ctx, run.Run, p.Format, result.Output, options)
	return result, err
}
