package rpc

import (
	"path/filepath"

	"slipway/launch/profile"
	"slipway/launch/profile/export"
	"slipway/launch/study"
)

func planStudy(r *request, p *study.Request) (study.Plan, error) {
	return r.launches.StudyPlanner.Plan(r.ctx, p)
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
