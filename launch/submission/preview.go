package submission

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"slipway/definitions"
	"slipway/launch/description"
	"slipway/launch/internal/prepare"
	"slipway/resourcemgr/jobscript"
)

// Preview is what a launch would send to its scheduler.
type Preview struct {
	Script   string            `json:"script" jsonschema:"The job script, with ID.FOLDER for the job's folder."`
	Outline  string            `json:"outline" jsonschema:"Its start, which has all that comes from the launch."`
	Command  []string          `json:"command" jsonschema:"The submit command."`
	Stdin    string            `json:"stdin,omitempty" jsonschema:"The file that the command reads, if it takes the script that way."`
	Files    map[string]string `json:"files,omitempty" jsonschema:"What else goes into the job's folder: the job's settings, the user's own script, and the build's."`
	Warnings []string          `json:"warnings"`
}

// Preview renders a launch, and runs nothing.
func (s *Submitter) Preview(ctx context.Context, request *description.Request) (Preview, error) {
	d := &request.Launch
	rendered, site, err := s.Draft(ctx, request)
	if err != nil {
		return Preview{}, err
	}
	t, err := s.Renderer.Tool(d)
	if err != nil {
		return Preview{}, err
	}
	planner := prepare.Planner{Renderer: s.Renderer, Launch: d, Tool: t, Site: &site}
	build, err := planner.Decide(ctx)
	if err != nil {
		return Preview{}, err
	}
	built, err := s.builtBefore(ctx, d, &site)
	if err != nil {
		return Preview{}, err
	}
	if built != nil {
		build, planner.Found, planner.Warnings = nil, *built, nil
	}
	preview := Preview{
		Command:  []string{},
		Files:    map[string]string{},
		Warnings: append([]string{}, slices.Concat(rendered.Warnings, planner.Warnings)...),
	}
	maps.Copy(preview.Files, rendered.Files)
	if build != nil {
		maps.Copy(preview.Files, build.HostCommand(d, &site).Texts())
	}
	site.Settings = func(context.Context, definitions.Invocation) (map[string]string, error) {
		preview.Warnings = append(preview.Warnings,
			"the site's settings are read when the job is submitted, so its directives may differ from these")
		return map[string]string{}, nil
	}
	if t != nil || site.Definition.Commands.Has(definitions.Site) {
		// The script runs the program that is built for a tool, and may depend on the site's settings.
		site.Findings, err = json.Marshal(planner.Found)
		if err != nil {
			return Preview{}, err
		}
		rendered, err = s.Renderer.Render(ctx, d, site)
		if err != nil {
			return Preview{}, err
		}
		maps.Copy(preview.Files, rendered.Files)
	}

	preview.Script = preview.Files[jobscript.Name]
	delete(preview.Files, jobscript.Name)
	preview.Outline = jobscript.Outline(preview.Script)
	preview.Stdin = rendered.Command.Stdin.Text()
	for _, word := range rendered.Command.Argv {
		preview.Command = append(preview.Command, word.Text())
	}
	if d.Script != "" && site.ReadFile == nil && !d.OnlyBuilds() {
		delete(preview.Files, jobscript.UserScriptName)
		preview.Warnings = append(preview.Warnings,
			"script: it is read when the job is submitted, so its own directives are missing here")
	}
	if d.Isolates() {
		preview.Warnings = append(preview.Warnings,
			"sync.isolate: the job gets a copy of cwd, which takes the place of cwd in this script")
	}
	return preview, nil
}
