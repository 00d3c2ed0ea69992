package rpc

import (
	"fmt"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/resourcemgr"
)

// Requests that control one job take turns, and so do those that type into it.
func controlKey(id string) string { return "control " + id }
func inputKey(id string) string   { return "input " + id }

func cancelJob(r *request, p *taskParams) (resourcemgr.Job, error) {
	return inTurn(r, controlKey(p.ID), func() (resourcemgr.Job, error) {
		return r.rm.Control.Cancel(r.ctx, p.ID, p.task())
	})
}

func control(verb string) func(*request, *taskParams) (resourcemgr.Job, error) {
	return func(r *request, p *taskParams) (resourcemgr.Job, error) {
		return inTurn(r, controlKey(p.ID), func() (resourcemgr.Job, error) {
			return r.rm.Control.Apply(r.ctx, verb, p.ID, p.task(), "")
		})
	}
}

type signalParams struct {
	taskParams
	Signal any `json:"signal" jsonschema:"A name such as USR1 or SIGUSR1, or its number on Linux."`
}

func signalJob(r *request, p *signalParams) (resourcemgr.Job, error) {
	signal := definitions.SignalName(fmt.Sprint(p.Signal))
	if signal == "" {
		return resourcemgr.Job{}, fault.At("signal", "%v", document.Mismatch("a signal such as TERM or USR1", p.Signal))
	}
	return inTurn(r, controlKey(p.ID), func() (resourcemgr.Job, error) {
		return r.rm.Control.Apply(r.ctx, definitions.Signal, p.ID, p.task(), signal)
	})
}

type inputParams struct {
	jobParams
	resourcemgr.Input
}

func typeInput(r *request, p *inputParams) (resourcemgr.Job, error) {
	return inTurn(r, inputKey(p.ID), func() (resourcemgr.Job, error) {
		return r.rm.Terminals.Type(r.ctx, p.ID, p.Input)
	})
}

type forgetParams struct {
	jobParams
	Force bool `json:"force,omitempty" jsonschema:"Also forget a live job, which goes on and keeps its folder."`
}

func forgetJob(r *request, p *forgetParams) (resourcemgr.Job, error) {
	return inTurn(r, controlKey(p.ID), func() (resourcemgr.Job, error) {
		job, err := r.rm.Pruner.Forget(r.ctx, p.ID, p.Force)
		if err == nil {
			r.subscriptions.end(followKey(p.ID))
		}
		return job, err
	})
}
