package rpc

import (
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/launch/resolve"
	"slipway/launch/submission"
)

type projectParams struct {
	Directory string `json:"directory,omitempty" jsonschema:"The project; by default the folder that Slipway was started in."`
	Name      string `json:"name,omitempty" jsonschema:"Only this launch, whatever is wrong with the others."`
}

// Launches is the result of launch/list and launch/save.
type Launches struct {
	Launches map[string]description.Description `json:"launches"`
}

func listLaunches(_ *request, p *projectParams) (result Launches, err error) {
	if p.Name == "" {
		result.Launches, err = description.Saved(p.Directory)
		return result, err
	}
	saved, err := description.SavedLaunch(p.Directory, p.Name)
	return Launches{map[string]description.Description{p.Name: saved}}, err
}

type saveParams struct {
	Directory string                  `json:"directory,omitempty" jsonschema:"The project; by default the folder that Slipway was started in."`
	Name      string                  `json:"name"`
	Launch    description.Description `json:"launch"`
}

func (p *saveParams) check(*request) fault.Problems { return p.Launch.Check().Under("launch") }

func saveLaunch(r *request, p *saveParams) (Launches, error) {
	if err := description.Save(r.rm, p.Directory, p.Name, &p.Launch); err != nil {
		return Launches{}, err
	}
	// A mistake in another launch is not this request's.
	all, _ := description.Saved(p.Directory)
	return Launches{all}, nil
}

type importParams struct {
	source
	Manager   string `json:"manager,omitempty" jsonschema:"By default the manager, or else the scheduler, that understands most of the script."`
	Directory string `json:"directory,omitempty" jsonschema:"The project that the launch is for; by default the folder that Slipway was started in."`
}

func importLaunch(r *request, p *importParams) (description.Imported, error) {
	text, err := p.read()
	if err != nil {
		return description.Imported{}, err
	}
	return r.launches.Importer.Import(string(text), description.SourceFile(p.Directory, p.Path), p.Manager)
}

type resolveParams struct {
	description.Request
	Target resolve.Target `json:"target,omitzero" jsonschema:"For a launch with debug: what to attach to or open, instead of starting the program."`
}

func (p *resolveParams) check(r *request) fault.Problems {
	if p.Target != (resolve.Target{}) {
		return nil
	}
	return fault.ProblemsOf(r.launches.Submitter.Check(r.ctx, &p.Request))
}

func resolveLaunch(r *request, p *resolveParams) (resolve.Resolved, error) {
	return r.launches.Resolver.Resolve(r.ctx, &p.Request, p.Target)
}

func launchTools(r *request, p *description.Request) (submission.Tools, error) {
	return r.launches.Submitter.Tools(&p.Launch)
}
