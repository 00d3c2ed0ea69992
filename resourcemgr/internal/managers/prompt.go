package managers

import (
	"context"
	"slices"

	"slipway/definitions/fault"
)

// ask puts a question of the login to the user, unless nobody waits for that login any more.
func (o *owner) ask(ctx context.Context, prompt Prompt) (string, error) {
	ctx, closePrompt := context.WithCancel(ctx)
	defer closePrompt()
	if !o.send(promptEvent{ctx}) || o.snapshot().phase != starting {
		return "", context.Canceled
	}
	return o.options.Ask(ctx, prompt)
}

// leave takes a request off those that wait for the start.
func (o *owner) leave(want wantEvent) {
	i := slices.IndexFunc(o.waiting, func(other wantEvent) bool { return other.reply == want.reply })
	if i < 0 {
		return
	}
	o.waiting = slices.Delete(o.waiting, i, i+1)
	acts := func(other wantEvent) bool { return other.why != InPassing }
	if want.why == ByName && o.isPrompting() && !slices.ContainsFunc(o.waiting, acts) {
		// The user has turned the login down, which counts for more than monitoring's wish for it.
		o.withdraw()
		return
	}
	o.withdrawUnwantedPrompt()
}

func (o *owner) isPrompting() bool {
	return o.life.phase == starting && o.prompt != nil && o.prompt.Err() == nil
}

// withdrawUnwantedPrompt ends a start that nobody waits for, if it needs the user. Otherwise it goes on: the user may
// have spent a code on it, and requests with a short time limit would never see a slow login through.
func (o *owner) withdrawUnwantedPrompt() {
	if o.isPrompting() && len(o.waiting) == 0 && !o.unasked {
		o.withdraw()
	}
}

// withdraw ends the start, and with it the prompt.
func (o *owner) withdraw() {
	err := fault.New(fault.Auth, "the login to %s was cancelled; start the manager to log in", o.life.config.Host)
	o.life = o.life.withdraw(err, o.options.Jobs.AnySent(o.shown.Name))
	o.show(Stopped, o.life.err)
	o.answerWaiting(outcome{err: err})
	if o.life.phase == idle {
		// A manager that is stopped must not keep the next login, of any process, from running out.
		o.login.release()
	}
}
