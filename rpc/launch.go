package rpc

import (
	"context"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/launch/form"
	"slipway/launch/resolve"
	"slipway/launch/submission"
)

type projectParams struct {
	Directory string `json:"directory,omitempty" jsonschema:"The project; by default the folder that Slipway was started in."`
	Name      string `json:"name,omitempty" jsonschema:"Only this launch, whatever is wrong with the others."`
}

// Launches is the result of launch/list, and of the methods that change saved launches.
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

// launchParams is a launch that is given whole, or as changes to a saved one.
type launchParams struct {
	description.Request
	description.Selection
}

func (p *launchParams) complete(r *request) error { return r.selectLaunch(p.Selection, &p.Request) }

func (p *launchParams) check(r *request) fault.Problems {
	if p.Saved != "" {
		// The changes alone would be told of all that they lack.
		return nil
	}
	return fault.ProblemsOf(r.launches.Submitter.Check(r.ctx, &p.Request))
}

// selectLaunch replaces the request's launch by the one that it stands for.
func (r *request) selectLaunch(selection description.Selection, launch *description.Request) (err error) {
	if selection != (description.Selection{}) {
		// A Description cannot tell a key that is null or false from one that is left out.
		var params description.Keys
		if err := document.DecodeJSON(r.Params, &params).Err(); err != nil {
			return err
		}
		if launch.Launch, err = selection.Select(launch.Directory, params.Table("launch")); err != nil {
			return err
		}
	}
	// A submission goes on when its request is cancelled.
	return r.launches.Submitter.PlaceScript(context.WithoutCancel(r.ctx), launch)
}

func getLaunch(_ *request, p *launchParams) (description.Request, error) { return p.Request, nil }

func launchForm(r *request, p *form.Request) (form.Form, error) {
	return r.launches.Forms.Form(r.ctx, p)
}

type saveParams struct{ description.Saving }

func (p *saveParams) check(*request) fault.Problems { return p.Launch.CheckSaved().Under("launch") }

func saveLaunch(r *request, p *saveParams) (Launches, error) {
	return launchesAfter(p.Directory, description.Save(r.rm, &p.Saving))
}

type savedParams struct {
	Directory string `json:"directory,omitempty" jsonschema:"The project; by default the folder that Slipway was started in."`
	Name      string `json:"name"`
}

func removeLaunch(r *request, p *savedParams) (Launches, error) {
	return launchesAfter(p.Directory, description.Remove(r.rm, p.Directory, p.Name))
}

type renameParams struct {
	savedParams
	NewName string `json:"newName"`
}

func renameLaunch(r *request, p *renameParams) (Launches, error) {
	return launchesAfter(p.Directory, description.Rename(r.rm, p.Directory, p.Name, p.NewName))
}

// launchesAfter returns a project's launches, unless the edit of its file has failed.
func launchesAfter(directory string, errEdit error) (Launches, error) {
	if errEdit != nil {
		return Launches{}, errEdit
	}
	// A mistake in another launch is not this request's.
	all, _ := description.Saved(directory)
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
	launchParams
	Target resolve.Target `json:"target,omitzero" jsonschema:"For a launch with debug: what to attach to or open, instead of starting the program."`
}

func (p *resolveParams) check(r *request) fault.Problems {
	if p.Target != (resolve.Target{}) {
		return nil
	}
	return p.launchParams.check(r)
}

func resolveLaunch(r *request, p *resolveParams) (resolve.Resolved, error) {
	return r.launches.Resolver.Resolve(r.ctx, &p.Request, p.Target)
}

func launchTools(r *request, p *description.Request) (submission.Tools, error) {
	return r.launches.Submitter.Tools(&p.Launch)
}
