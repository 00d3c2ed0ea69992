package rpc

import (
	"context"
	"strings"

	"slipway/launch/check"
	"slipway/resourcemgr"
)

type addParams struct {
	resourcemgr.Addition
	Settings []string `json:"settings,omitempty" jsonschema:"Further attributes as NAME=VALUE, each read as the type that its definition gives it. Repeat a name to make a list."`
}

func addManager(r *request, p *addParams) (resourcemgr.Manager, error) {
	return r.rm.Managers.Add(r.ctx, p.Addition, p.Settings)
}

// Managers is the result of manager/list.
type Managers struct {
	Managers []resourcemgr.Manager `json:"managers"`
}

// managerListParams may name one manager.
type managerListParams struct {
	Name string `json:"name,omitempty" jsonschema:"Only this one."`
}

func listManagers(r *request, p *managerListParams) (Managers, error) {
	if p.Name == "" {
		return Managers{r.rm.Managers.List()}, nil
	}
	manager, err := r.rm.Managers.Describe(p.Name)
	return Managers{[]resourcemgr.Manager{manager}}, err
}

func managerKey(name string) string { return "manager " + strings.ToLower(name) }

type removeManagerParams struct {
	nameParams
	Force bool `json:"force,omitempty" jsonschema:"First forget its live jobs, which go on and keep their folders."`
}

func removeManager(r *request, p *removeManagerParams) (resourcemgr.Manager, error) {
	if known, err := r.rm.Managers.Describe(p.Name); p.Force && err == nil && known.Name != resourcemgr.Local {
		if err := r.rm.Pruner.ForgetLive(r.ctx, known.Name); err != nil {
			return known, err
		}
	}
	manager, err := r.rm.Managers.Remove(p.Name)
	if err == nil {
		r.subscriptions.end(managerKey(p.Name))
	}
	return manager, err
}

func startManager(r *request, p *nameParams) (resourcemgr.Manager, error) {
	return inTurn(r, managerKey(p.Name), func() (resourcemgr.Manager, error) {
		return r.rm.StartManager(r.ctx, p.Name)
	})
}

func stopManager(r *request, p *nameParams) (resourcemgr.Manager, error) {
	return inTurn(r, managerKey(p.Name), func() (resourcemgr.Manager, error) {
		return r.rm.Managers.Stop(p.Name)
	})
}

func logOutManager(r *request, p *nameParams) (resourcemgr.Manager, error) {
	return inTurn(r, managerKey(p.Name), func() (resourcemgr.Manager, error) {
		return r.rm.Managers.LogOut(r.ctx, p.Name)
	})
}

type queueList struct {
	Queues []resourcemgr.Queue `json:"queues"`
}

func managerQueues(r *request, p *nameParams) (result queueList, err error) {
	result.Queues, err = r.rm.Cluster.Queues(r.ctx, p.Name)
	return result, err
}

type nodeList struct {
	Nodes []resourcemgr.Node `json:"nodes"`
}

func managerNodes(r *request, p *nameParams) (result nodeList, err error) {
	result.Nodes, err = r.rm.Cluster.Nodes(r.ctx, p.Name)
	return result, err
}

type systemJobList struct {
	Jobs []resourcemgr.SystemJob `json:"jobs"`
}

func managerJobs(r *request, p *nameParams) (result systemJobList, err error) {
	result.Jobs, err = r.rm.Cluster.Jobs(r.ctx, p.Name)
	return result, err
}

type jobDetailsParams struct {
	Name string `json:"name" jsonschema:"The manager."`
	Job  string `json:"job" jsonschema:"The key of a job in manager/jobs."`
}

// SystemJobDetails is the result of manager/jobDetails.
type SystemJobDetails struct {
	Details []resourcemgr.SchedulerDetail `json:"details" jsonschema:"In the scheduler's order."`
}

func managerJobDetails(r *request, p *jobDetailsParams) (result SystemJobDetails, err error) {
	result.Details, err = r.rm.Cluster.Details(r.ctx, p.Name, p.Job)
	return result, err
}

type watchParams struct {
	Name  string `json:"name"`
	Whole bool   `json:"whole,omitempty" jsonschema:"Have each manager/updated hold all queues, nodes and jobs, in order, instead of those that have changed."`
}

func watchManager(r *request, p *watchParams) (resourcemgr.Update, error) {
	watch := r.subscriptions.begin(managerKey(p.Name))
	r.registered()
	first, err := r.rm.Cluster.Snapshot(r.ctx, p.Name)
	if err != nil {
		watch.end()
		return first, err
	}
	r.AfterReply(func(ctx context.Context) {
		watch.run(ctx, r.peer.InputEnded(), func(ctx context.Context) error {
			send := func(update resourcemgr.Update) error { return r.peer.Stream(ctx, managerUpdated, update) }
			return r.rm.Cluster.Watch(ctx, first, p.Whole, send)
		})
	})
	return first, nil
}

func unwatchManager(r *request, p *nameParams) (resourcemgr.Manager, error) {
	r.subscriptions.end(managerKey(p.Name))
	return r.rm.Managers.Describe(p.Name)
}

func checkManager(r *request, p *check.Options) (check.Report, error) {
	return r.launches.Checker.Run(r.ctx, *p, r.Progress)
}
