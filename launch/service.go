package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// Service previews and submits launches.
type Service struct {
	Catalog *definitions.Catalog
	Jobs    *resourcemgr.Service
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
	site, after, err := s.Jobs.Sketch(cmp.Or(d.Manager, resourcemgr.Local), d.After, os.Getenv)
	if err == nil {
		if site.Origin, err = filepath.Abs(request.Directory); err != nil {
			err = fault.New(fault.NotFound, "the folder that Slipway was started in is gone; start it in another, or give directory: %w", err)
		}
	}
	var rendered *resourcemgr.Rendered
	if problems = append(problems, after...); err == nil && len(problems) > 0 {
		_, err = s.tools(d, &site)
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
	Command  []string          `json:"command" jsonschema:"The submit command."`
	Stdin    string            `json:"stdin,omitempty" jsonschema:"The file that the command reads, if it takes the script that way."`
	Files    map[string]string `json:"files,omitempty" jsonschema:"What else goes into the job's folder: the user's own script."`
	Warnings []string          `json:"warnings"`
}

// Preview renders a launch, and runs nothing.
func (s *Service) Preview(ctx context.Context, request *Request) (Preview, error) {
	rendered, _, err := s.draft(ctx, request)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{
		Script: rendered.Files[jobscript.Name], Stdin: rendered.Command.Stdin.Text(),
		Files: rendered.Files, Warnings: append([]string{}, rendered.Warnings...),
	}
	delete(preview.Files, jobscript.Name)
	for _, word := range rendered.Command.Argv {
		preview.Command = append(preview.Command, word.Text())
	}
	return preview, nil
}

// Register puts a launch's job on record, and starts to send it. id may be empty.
func (s *Service) Register(ctx context.Context, id string, request *Request) (*resourcemgr.Ticket, error) {
	stored, err := json.Marshal(request.Launch)
	if err != nil {
		return nil, err
	}
	origin, _ := filepath.Abs(request.Directory)
	// A repeat is the same job even if its script or manager has gone since.
	if ticket, err := s.Jobs.Repeat(id, stored, origin); ticket != nil || err != nil {
		return ticket, err
	}
	draft, site, err := s.draft(ctx, request)
	if problems := resourcemgr.CheckID(id); len(problems) > 0 {
		err = append(problems, fault.ProblemsOf(err)...).Err()
	}
	if err != nil {
		return nil, err
	}
	return s.Jobs.Register(resourcemgr.Submission{
		ID: id, Manager: site.Config.Name, Launch: stored, Origin: site.Origin, After: request.Launch.After, Draft: draft,
		Render: func(ctx context.Context, site resourcemgr.Site) (*resourcemgr.Rendered, error) {
			return s.render(ctx, &request.Launch, site)
		},
	})
}
