package prepare

import (
	"context"
	"fmt"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/tool"
)

// decideProfiler is Decide for a launch that leaves the choice of its profiler to Slipway.
func (p *Planner) decideProfiler(ctx context.Context) (*Build, error) {
	profile, err := p.chooseProfiler(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.takeProfiler(profile); err != nil {
		return nil, err
	}
	build, err := p.Decide(ctx)
	p.Found.Profile = profile
	return build, err
}

// takeProfiler has the planner go on as if the launch had this profile.
func (p *Planner) takeProfiler(profile map[string]any) (err error) {
	named := *p.Launch
	named.Profile = profile
	p.Launch = &named
	p.Tool, err = p.Renderer.Tool(p.Launch)
	return err
}

// chooseProfiler returns the launch's profile with the best tool that works on the host.
func (p *Planner) chooseProfiler(ctx context.Context) (map[string]any, error) {
	if p.Host == nil {
		p.warn("profile.tool: %s stands for the best profiler that is found on the host", p.Tool.Name)
		return tool.Chosen(p.Tool.Definition), nil
	}
	var passedOver []string
	for _, candidate := range p.Renderer.Catalog.ProfilersFor(p.Launch.Program) {
		profile := tool.Chosen(candidate)
		obstacle, err := p.tryProfiler(ctx, profile)
		if err != nil {
			return nil, err
		}
		if obstacle != "" {
			passedOver = append(passedOver, obstacle)
			continue
		}
		if len(passedOver) > 0 {
			p.warn("profile.tool: %s was chosen. %s Passed over:\n  %s",
				candidate.Name, candidate.Description, strings.Join(passedOver, "\n  "))
		}
		return profile, nil
	}
	return nil, fault.New(fault.Unsupported,
		"found no profiler for %s; give one in profile.tool, or mend one of these:\n  %s",
		p.Launch.Program, strings.Join(passedOver, "\n  "))
}

// tryProfiler returns, in one line, why a profiler cannot serve the launch, or "" if it can. It changes nothing.
func (p *Planner) tryProfiler(ctx context.Context, profile map[string]any) (obstacle string, err error) {
	trial := *p
	trial.DryRun, trial.Warnings = true, nil
	if err := trial.takeProfiler(profile); err != nil {
		return "", err
	}
	err = trial.probe(ctx)
	if !fault.Is(err, fault.Unsupported) && !fault.Is(err, fault.Invalid) {
		return "", err
	}
	obstacle = strings.ReplaceAll(err.Error(), "\n", ". ")
	if !strings.HasPrefix(obstacle, trial.Tool.Name+" ") {
		obstacle = fmt.Sprintf("%s does not suit: %s", trial.Tool.Name, obstacle)
	}
	return obstacle, nil
}

// probe fails unless the planner's tool suits the launch, and works on the host.
func (p *Planner) probe(ctx context.Context) error {
	build, err := p.Decide(ctx)
	if err != nil {
		return err
	}
	variables := p.variables(p.Found.Variant)
	scope, err := p.Tool.Bind(variables)
	if err != nil {
		return err
	}
	if _, err := p.Tool.CheckLaunch(p.Launch, scope); err != nil {
		return err
	}
	built, err := scope.Instrumentation()
	if err != nil {
		return err
	}
	if built.Folder != "" && !p.Tool.Build.Optional && build == nil && p.Found.Folder == "" {
		return fault.New(fault.Unsupported,
			"%s needs its own build, and there is no build, Makefile or CMakeLists.txt for the program", p.Tool.Name)
	}
	command := definitions.Check
	if p.Tool.Commands.Has(definitions.Probe) {
		command = definitions.Probe
	}
	_, err = runner.RunTool(ctx, p.Host, p.Launch, p.Tool, variables, command)
	return err
}
