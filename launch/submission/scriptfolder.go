package submission

import (
	"context"
	"path/filepath"

	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/launch/internal/transfer"
)

// A script's folder is copied unasked only up to this size.
const (
	mostScriptPaths     = 1000
	mostScriptMegabytes = 100
)

// PlaceScript has a script from this machine run among its own files: on a host behind SSH, that is in a copy of its
// folder. It leaves any other launch as it is, also one that has mistakes.
func (s *Submitter) PlaceScript(ctx context.Context, request *description.Request) error {
	d := &request.Launch
	origin, err := filepath.Abs(request.Directory)
	if err != nil || d.ScriptText == "" {
		return nil //nolint:nilerr // Draft reports it, with the other mistakes.
	}
	config, scheduler, err := s.manager(d)
	if err != nil || config.Host == "" {
		return nil //nolint:nilerr // As above.
	}
	folder := d.StrandedScript(origin, scheduler)
	if folder == "" {
		return nil
	}
	if description.HoldsHome(folder) {
		return fault.At("launch.cwd", "is required for a script in %s, since a home folder is not copied to %s; "+
			"give ~ to run in the one there, or move the script and its files into a folder", folder, config.Name)
	}
	if d.Sync == nil {
		isLarge, err := transfer.Exceeds(ctx, transfer.Source{From: folder}, mostScriptPaths, mostScriptMegabytes<<20)
		if err != nil {
			return err
		}
		if isLarge {
			return fault.At("launch.cwd", "is required, since the script's folder %s has over %d files or %d MB; "+
				"give one that %s has, or give sync to copy it all the same",
				folder, mostScriptPaths, mostScriptMegabytes, config.Name)
		}
	}
	d.RunInCopyOf(folder, origin)
	return nil
}
