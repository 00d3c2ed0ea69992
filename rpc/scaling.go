package rpc

import (
	"path/filepath"

	"slipway/launch/description"
	"slipway/launch/profile"
	"slipway/launch/profile/export"
	"slipway/launch/study"
)

type scaleParams struct {
	study.Request
	description.Selection
}

func (p *scaleParams) complete(r *request) error {
	return r.selectLaunch(p.Selection, &p.Request.Request)
}

func planStudy(r *request, p *scaleParams) (study.Plan, error) {
	return r.launches.StudyPlanner.Plan(r.ctx, &p.Request)
}

type scalingParams struct {
	IDs    []string `json:"ids" jsonschema:"Jobs that have ended, of at least two sizes, in any order. One that has not completed is left out, with a warning."`
	Output string   `json:"output,omitempty" jsonschema:"A file on this machine, to which the study is also written as a page."`
}

func reportScaling(r *request, p *scalingParams) (*profile.Scaling, error) {
	result, err := r.launches.Studies.Read(r.ctx, p.IDs, r.report)
	if err != nil || p.Output == "" {
		return result.Scaling, err
	}
	output, err := filepath.Abs(p.Output)
	if err != nil {
		return nil, err
	}
	return result.Scaling, export.WriteScaling(r.ctx, result.Scaling, output, result.Title, result.Details)
}
