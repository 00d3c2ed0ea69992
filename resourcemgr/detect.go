package resourcemgr

import (
	"context"
	"sync"
	"sync/atomic"

	"slipway/definitions"
	"slipway/definitions/fault"
)

// detect finds out which scheduler a host has. Each definition's own command
// decides; all are asked at once, since one whose server is down may hang.
func (s *Service) detect(ctx context.Context, config Config) (string, error) {
	machine, _, err := s.connect(ctx, s.manager(config.Name), config, new(atomic.Bool))
	if err != nil {
		return "", err
	}
	entries := s.Catalog.List(definitions.Scheduler)
	found := make([]bool, len(entries))
	var asking sync.WaitGroup
	for i, entry := range entries {
		if definition, err := s.Catalog.Load(entry.Name); err == nil && definition.Detects() {
			probe := &session{config: config, host: machine}
			probe.tools.Store(probe.toolsFor(definition))
			asking.Go(func() {
				_ = probe.query(ctx, definitions.Detect, definitions.Variables{}, func(definitions.Record) { found[i] = true })
			})
		}
	}
	asking.Wait()
	// A scheduler that had yet to answer may have been the right one.
	if err := ctx.Err(); err != nil {
		return "", err
	}
	var names []string
	for i, entry := range entries {
		if found[i] {
			names = append(names, entry.Name)
		}
	}
	switch len(names) {
	case 0:
		return "", fault.At("definition", "no scheduler that Slipway knows answers on %s; name a definition, such as %s, or give a setup that puts the scheduler's commands in PATH; for another scheduler, see \"Add your cluster\" in the manual", machine.Name(), Local)
	case 1:
		return names[0], nil
	}
	return "", fault.At("definition", "%s has the commands of several schedulers, %v; name one", machine.Name(), names)
}
