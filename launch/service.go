package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
	"sync"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// Service previews and submits launches.
type Service struct {
	Catalog *definitions.Catalog
	RM      *resourcemgr.Service
	// folders holds a channel for each profile that is being read, and each job whose gdbservers are being reached.
	folders sync.Map
	servers servers
}

// Request is a launch, and the folder that its relative paths start at.
type Request struct {
	Launch    Description `json:"launch"`
	Directory string      `json:"directory,omitempty" jsonschema:"Stands in for the folder that Slipway was started in. For a saved launch, give its project."`
}

// draft checks a launch, and renders it as far as can be without its host.
func (s *Service) draft(ctx context.Context, request *Request) (*resourcemgr.Rendered, resourcemgr.Site, error) {
	d := &request.Launch
	problems := d.Check()
	origin, errOrigin := filepath.Abs(request.Directory)
	site, after, err := s.RM.Hosts.Sketch(cmp.Or(d.Manager, resourcemgr.Local), origin, d.After)
	if err == nil && errOrigin != nil {
		err = fault.New(fault.NotFound, "the folder that Slipway was started in is gone; start it in another, or give directory: %w", errOrigin)
	}
	if err == nil {
		problems = append(problems, d.checkSync(&site)...)
	}
	if d.Sync != nil || d.Build != nil {
		// The script may be among what they bring.
		site.ReadFile = nil
	}
	var rendered *resourcemgr.Rendered
	if problems = append(problems, after...); err == nil && len(problems) > 0 {
		_, errTool := s.tool(d)
		_, err = s.usedLauncher(d, &site)
		problems = append(problems, fault.ProblemsOf(errTool)...)
	} else if err == nil {
		rendered, err = s.render(ctx, d, site)
	}
	if own := fault.ProblemsOf(err); len(own) > 0 && own[0].File == "" {
		problems, err = append(problems, own...), nil
	}
	return rendered, site, cmp.Or(problems.Under("launch").Err(), err)
}

// Check returns all that is wrong with a launch.
func (s *Service) Check(ctx context.Context, request *Request) error {
	_, _, err := s.draft(ctx, request)
	return err
}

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
func (s *Service) Preview(ctx context.Context, request *Request) (Preview, error) {
	rendered, site, err := s.draft(ctx, request)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{
		Script: rendered.Files[jobscript.Name], Stdin: rendered.Command.Stdin.Text(),
		Command: []string{}, Files: map[string]string{}, Warnings: append([]string{}, rendered.Warnings...),
	}
	maps.Copy(preview.Files, rendered.Files)
	delete(preview.Files, jobscript.Name)
	d := &request.Launch
	t, err := s.tool(d)
	if err != nil {
		return preview, err
	}
	u := &setup{Service: s, Description: d, tool: t, site: &site}
	b, err := u.decide(ctx)
	if err != nil {
		return preview, err
	}
	if b.Build != nil {
		maps.Copy(preview.Files, d.buildErrand(&site, b).texts())
	}
	preview.Warnings = append(preview.Warnings, u.warnings...)
	if t != nil {
		if site.Findings, err = json.Marshal(u.found); err == nil {
			rendered, err = s.render(ctx, d, site)
		}
		if err != nil {
			return preview, err
		}
		preview.Script = rendered.Files[jobscript.Name]
		if settings, queued := rendered.Files[jobscript.SettingsName]; queued {
			preview.Files[jobscript.SettingsName] = settings
		}
	}
	if d.Script != "" && site.ReadFile == nil && !d.onlyBuilds() {
		delete(preview.Files, scriptName)
		preview.Warnings = append(preview.Warnings, "script: it is read when the job is submitted, so its own directives are missing here")
	}
	if d.isolates() {
		preview.Warnings = append(preview.Warnings, "sync.isolate: the job gets a copy of cwd, which takes the place of cwd in this script")
	}
	preview.Outline = jobscript.Outline(preview.Script)
	for _, word := range rendered.Command.Argv {
		preview.Command = append(preview.Command, word.Text())
	}
	return preview, nil
}

// Register puts a launch's job on record, and starts to send it. id may be empty.
// progress is told how its sync and build get on.
func (s *Service) Register(ctx context.Context, id string, request *Request, progress Progress) (*resourcemgr.Ticket, error) {
	stored, err := json.Marshal(request.Launch)
	if err != nil {
		return nil, err
	}
	origin, _ := filepath.Abs(request.Directory)
	// A repeat is the same job even if its script or manager has gone since.
	if ticket, err := s.RM.Submitter.Repeat(id, stored, origin); ticket != nil || err != nil {
		return ticket, err
	}
	draft, site, err := s.draft(ctx, request)
	if problems := resourcemgr.CheckID(id); len(problems) > 0 {
		err = append(problems, fault.ProblemsOf(err)...).Err()
	}
	if err != nil {
		return nil, err
	}
	submission := resourcemgr.Submission{
		ID: id, Manager: site.Config.Name, Host: site.Config.Host, Launch: stored, Origin: site.Origin, After: request.Launch.After, Draft: draft,
		Render: func(ctx context.Context, site resourcemgr.Site) (*resourcemgr.Rendered, error) {
			found, err := readFindings(site.Findings)
			if err != nil {
				return nil, err
			}
			return s.render(ctx, found.Isolated.apply(&request.Launch), site)
		},
	}
	if d := &request.Launch; d.prepares() {
		submission.Prepare = func(ctx context.Context, w *resourcemgr.JobHost) (resourcemgr.Preparation, error) {
			return s.prepareAndStay(ctx, d, w, progress)
		}
	}
	return s.RM.Submitter.Register(submission)
}

// takeTurn waits until no other request of this process works on a folder.
func (s *Service) takeTurn(ctx context.Context, folder string) (done func(), err error) {
	own := make(chan struct{})
	for {
		other, taken := s.folders.LoadOrStore(folder, own)
		if !taken {
			return func() {
				s.folders.Delete(folder)
				close(own)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// underLaunch moves a launch's own problems to where a request has them.
func underLaunch(err error) error {
	problems := fault.ProblemsOf(err)
	if len(problems) == 0 || problems[0].File != "" || strings.HasPrefix(problems[0].Key, "launch.") {
		return err
	}
	return problems.Under("launch").Err()
}
