package submission

import (
	"bytes"
	"context"
	"encoding/json"

	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/launch/internal/findings"
	"slipway/launch/internal/jobinfo"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// builtBefore returns what was settled for the job that a launch's builtBy names, or nil if it names none.
func (s *Submitter) builtBefore(
	ctx context.Context, d *description.Description, site *resourcemgr.Site,
) (*findings.Findings, error) {
	const key = "launch.builtBy"
	if d.BuiltBy == "" {
		return nil, nil
	}
	if d.Profile == nil || d.OnlyBuilds() {
		return nil, fault.At(key, "is for a launch that runs a program under a profiler")
	}
	builder, err := jobinfo.Read(ctx, s.Jobs, d.BuiltBy, nil)
	if fault.Is(err, fault.NotFound) {
		return nil, fault.At(key, "%v", err)
	}
	if err != nil {
		return nil, err
	}
	if len(builder.Findings) == 0 || builder.Reason == lifecycle.Build {
		return nil, fault.At(key, "job %s is %s, and has no build for a profiler", builder.ID, jobinfo.State(builder.Status))
	}
	var built description.Description
	if err := json.Unmarshal(builder.Launch, &built); err != nil {
		return nil, err
	}
	sameFolder := builder.Manager == site.Config.Name && builder.Origin == site.Origin && built.Cwd == d.Cwd
	if !sameFolder || built.Program != d.Program || !sameJSON(built.Profile, d.Profile) {
		return nil, fault.At(key, "job %s has another manager, directory, cwd, program or profile", builder.ID)
	}
	return &builder.Found, nil
}

// sameJSON compares values in which TOML and JSON may have given the same number different types.
func sameJSON(a, b any) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
