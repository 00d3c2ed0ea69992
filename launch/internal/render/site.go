package render

import (
	"context"

	"slipway/definitions"
	"slipway/definitions/fault"
)

// readSite asks the host how its scheduler is set up, if the definition needs to know that for this launch.
// The answers count as attributes of the manager.
func (p *Plan) readSite(ctx context.Context) error {
	if p.site.Settings == nil || !p.scheduler.Commands.Has(definitions.Site) {
		return nil
	}
	scope, err := p.scope(p.scheduler, p.Variables)
	if err != nil {
		return err
	}
	command, err := scope.Command(definitions.Site)
	if fault.Is(err, fault.Unsupported) {
		// The command has no words for this launch.
		return nil
	}
	if err != nil {
		return err
	}
	found, err := p.site.Settings(ctx, command)
	if err != nil {
		return err
	}
	p.site.Config.Attributes = p.scheduler.WithSiteSettings(p.site.Config.Attributes, found)
	return nil
}
