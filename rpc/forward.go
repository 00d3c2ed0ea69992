package rpc

import "slipway/launch/forward"

func forwardPort(r *request, p *forward.Request) (forward.Forward, error) {
	peer := r.peer
	pending, err := r.launches.Forwards.Begin(*p, func(f forward.Forward) { peer.Notify(forwardChanged, f.Address, f) })
	if err != nil {
		return forward.Forward{}, err
	}
	r.registered()
	return pending.Wait(r.ctx, r.report)
}

// unforwarded is the result of job/unforward.
type unforwarded struct {
	Address string `json:"address,omitempty" jsonschema:"That of the first forward that was ended."`
}

func unforwardPort(r *request, p *forward.Ports) (unforwarded, error) {
	address, err := r.launches.Forwards.End(*p)
	return unforwarded{address}, err
}
