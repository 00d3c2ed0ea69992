package rpc

import (
	"slipway/launch"
	"slipway/launch/debug/editors"
)

func debugConfigurations(r *request, p *launch.Configuring) (editors.Configurations, error) {
	return r.launches.Configurations(r.ctx, *p, r.Progress)
}
