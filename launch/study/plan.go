// Package study plans the jobs of a scaling study, which runs one launch at several sizes, and reads what they have
// measured. It submits nothing.
package study

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/launch/internal/render"
	"slipway/resourcemgr"
)

// maxSizes keeps the list of jobs that the last one waits for within what schedulers take.
const maxSizes = 32

// Request is a launch, and the sizes to run it at.
type Request struct {
	description.Request
	Sizes []int  `json:"sizes" jsonschema:"Numbers of ranks, in any order: from 2 to 32 of them."`
	Study string `json:"study,omitempty" jsonschema:"The jobs' ids are this, a hyphen and the size. By default it is random."`
}

// Plan is the jobs of a study.
type Plan struct {
	Study    string   `json:"study" jsonschema:"The same request with this for its study gives the same jobs."`
	Jobs     []Job    `json:"jobs" jsonschema:"The params of job/run for each size, to be sent in this order."`
	Chained  bool     `json:"chained" jsonschema:"Each job waits for those before it, so job/submit may queue them all in turn. If not, a job must end before the next is sent."`
	Warnings []string `json:"warnings,omitempty"`
}

// Job is one size of a study.
type Job struct {
	ID        string                  `json:"id"`
	Launch    description.Description `json:"launch"`
	Directory string                  `json:"directory,omitempty"`
}

// Drafter checks a launch, and says where it would run.
type Drafter interface {
	Draft(ctx context.Context, request *description.Request) (*resourcemgr.Rendered, resourcemgr.Site, error)
}

// Planner plans studies. It has no state of its own.
type Planner struct {
	Renderer render.Renderer
	Drafter  Drafter
}

// Plan checks a launch at every size, and returns its jobs.
//
// The largest comes first, and builds for the rest. It is the one that a scheduler may refuse, and then nothing has
// run. Its choice of a tool, and of the tool's variant, also suits fewer ranks, which is not so the other way round.
func (p *Planner) Plan(ctx context.Context, request *Request) (Plan, error) {
	if err := request.check().Err(); err != nil {
		return Plan{}, err
	}
	// Each size's draft reports a tool that cannot be loaded.
	if t, _ := p.Renderer.Tool(&request.Launch); t != nil && t.IsChecker() {
		return Plan{}, fault.At("launch.profile.tool", "%s looks for errors, and measures no time; name a profiler", t.Name)
	}
	sizes := slices.Sorted(slices.Values(request.Sizes))
	slices.Reverse(sizes)
	plan := Plan{Study: cmp.Or(request.Study, strings.ToLower(rand.Text()[:8]))}
	var problems fault.Problems
	for _, size := range sizes {
		sized := request.Request
		site, err := p.resize(ctx, &sized, size, sizes[0])
		if misfit := misfitOf(err); misfit != "" {
			problems.Add(fmt.Sprintf("sizes[%d]", slices.Index(request.Sizes, size)), "at size %d, %s", size, misfit)
			continue
		}
		if err != nil {
			return Plan{}, err
		}
		plan.Chained = site.Definition.Honours("after")
		plan.Warnings = append(plan.Warnings, crowding(site.Config.Name, sized.Launch.Resources)...)
		plan.add(Job{ID: jobID(plan.Study, size), Launch: sized.Launch, Directory: sized.Directory})
	}
	return plan, problems.Err()
}

func jobID(study string, size int) string { return fmt.Sprintf("%s-%d", study, size) }

// add appends a job, which takes the first one's build and waits for all before it. To wait for just the last would
// let it start early if that one were cancelled.
func (p *Plan) add(job Job) {
	d := &job.Launch
	if len(p.Jobs) > 0 {
		d.BuiltBy = cmp.Or(d.BuiltBy, p.Jobs[0].ID)
	}
	if p.Chained && len(p.Jobs) > 0 {
		// The first job's hold keeps them all.
		d.Hold, d.After = false, slices.Clone(d.After)
		for _, earlier := range p.Jobs {
			d.After = append(d.After, resourcemgr.Dependency{ID: earlier.ID, On: "any"})
		}
	}
	p.Jobs = append(p.Jobs, job)
}

func (r *Request) check() (problems fault.Problems) {
	if len(r.Sizes) < 2 || len(r.Sizes) > maxSizes {
		problems.Add("sizes", "a study has from 2 to %d sizes, such as 1,2,4,8; this one has %d", maxSizes, len(r.Sizes))
		return problems
	}
	for i, size := range r.Sizes {
		switch key := fmt.Sprintf("sizes[%d]", i); {
		case size < 1:
			problems.Add(key, "%d is not a number of ranks", size)
		case slices.Index(r.Sizes, size) < i:
			problems.Add(key, "%d is given twice; to repeat a size, run a second study", size)
		}
	}
	if bad := resourcemgr.CheckID(jobID(r.Study, slices.Max(r.Sizes))); r.Study != "" && len(bad) > 0 {
		problems.Add("study", "starts the jobs' ids, which %s", bad[0].Message)
	}
	return append(problems, checkLaunch(&r.Launch).Under("launch")...)
}

func checkLaunch(d *description.Description) fault.Problems {
	problems := d.Resources.Check().Under("resources")
	if d.Profile == nil {
		problems.Add("profile", "is required, since a study compares profiles")
	}
	if d.IsScript() {
		problems.Add("script", "starts its own ranks, so Slipway cannot choose their number; give program instead")
	}
	if d.RefusesLauncher() {
		problems.Add("launcher", "a study needs one, to start its ranks")
	}
	if d.Array != "" {
		problems.Add("array", "a study runs each size once, so it cannot be an array")
	}
	if d.Interactive {
		problems.Add("interactive", "the jobs of a study wait for each other, and cannot have a terminal")
	}
	if d.OnlyBuilds() {
		problems.Add("build.only", "would leave nothing to measure")
	}
	return problems
}

// resize changes a launch to one size of a study, checks it, and returns where it would run.
func (p *Planner) resize(ctx context.Context, request *description.Request, size, largest int) (resourcemgr.Site, error) {
	d := &request.Launch
	resources, err := layOut(d.Resources, size, largest)
	if err != nil {
		return resourcemgr.Site{}, err
	}
	d.Resources = resources
	d.Stdout, d.Stderr = ownFile(d.Stdout, size), ownFile(d.Stderr, size)
	_, site, err := p.Drafter.Draft(ctx, request)
	return site, err
}

// layOut returns a launch's resources for one size. The ranks get as few nodes as hold them, and never more nodes
// than the launch gives. A launch that gives only nodes spreads the largest size over those.
func layOut(given definitions.Resources, size, largest int) (definitions.Resources, error) {
	sized := given
	sized.Ranks = &size
	if given.Nodes == nil && given.RanksPerNode == nil {
		return sized, nil
	}
	given.Ranks = cmp.Or(given.Ranks, &largest)
	_, _, perNode := given.Layout()
	nodes := (size + perNode - 1) / perNode
	if given.Nodes != nil && nodes > *given.Nodes {
		return sized, fault.At("launch.resources.nodes",
			"the job needs %d nodes, since the launch has %d ranks on each, and resources.nodes is %d",
			nodes, perNode, *given.Nodes)
	}
	sized.Nodes = &nodes
	if given.RanksPerNode != nil {
		sized.RanksPerNode = new((size + nodes - 1) / nodes)
	}
	return sized, nil
}

// misfitOf says why a size does not fit, or returns "" if err is about anything else.
func misfitOf(err error) string {
	problems := fault.ProblemsOf(err)
	sizeKeys := []string{"launch.resources.ranks", "launch.resources.nodes", "launch.resources.ranksPerNode"}
	if len(problems) == 1 && slices.Contains(sizeKeys, problems[0].Key) {
		return problems[0].Message
	}
	return ""
}

// ownFile puts a size into the name of a file for output: solve.log becomes solve-4.log.
func ownFile(name string, size int) string {
	if name == "" || strings.HasPrefix(name, "/dev/") || strings.HasSuffix(name, "/") {
		return name
	}
	ending := path.Ext(name)
	if ending == path.Base(name) {
		ending = ""
	}
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, ending), size, ending)
}

// crowding warns of a job with more threads than this machine has processors, which the manager local does not refuse.
func crowding(manager string, resources definitions.Resources) []string {
	ranks, _, _ := resources.Layout()
	needed := ranks * threadsOf(resources)
	if manager != resourcemgr.Local || needed <= runtime.NumCPU() {
		return nil
	}
	return []string{fmt.Sprintf("size %d needs %d processors and this machine has %d, so its time says little about scaling",
		ranks, needed, runtime.NumCPU())}
}

func threadsOf(resources definitions.Resources) int { return *cmp.Or(resources.Threads, new(1)) }
