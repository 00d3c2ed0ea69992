package dap

import (
	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
)

type inputArguments struct {
	Text string `json:"text,omitempty" jsonschema:"With its line break."`
	End  bool   `json:"end,omitempty" jsonschema:"The input ends after the text."`
}

// input is Slipway's own request. The protocol has only runInTerminal, whose terminal would be on the wrong machine.
func input(r *request, c *session, a *inputArguments) work {
	wait := r.giveInput(c, relay.InputParams(*a))
	return func() (any, error) { return nil, wait() }
}

// typeInput is the console's -input and -eof.
func (r *request) typeInput(c *session, given relay.InputParams) work {
	wait := r.giveInput(c, given)
	return func() (any, error) {
		if err := wait(); err != nil {
			return nil, err
		}
		return say("")()
	}
}

// giveInput adds to the standard input of rank 0, which alone has one.
func (r *request) giveInput(c *session, given relay.InputParams) (wait func() error) {
	if _, err := c.Present(rankset.Of(0)); err != nil {
		return func() error { return fault.New(fault.Conflict, "only rank 0 reads input, and %w", err) }
	}
	answer := debug.Ask(c.Session, 0, relay.Input, given)
	return func() error {
		_, err := answer(r.ctx)
		return err
	}
}

// AwaitsInput implements sessions.Watcher.
func (s *server) AwaitsInput(rank int) {
	s.repeat("slipway/input", rankName(rank)+" waits for input; type -input TEXT to give it a line, or -eof to end it")
	s.out.event("slipway/input", inputEvent{rank})
}
