package cli

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
)

// logins keeps track of the logins that have prompted the user, and of how they end.
type logins struct {
	terminal prompter
	// refused ends when a login has been refused, with the manager's error as its cause.
	refused context.Context
	refuse  context.CancelCauseFunc

	mu sync.Mutex
	// open holds a channel for each manager that has prompted, which closes when it has started or failed.
	open map[string]chan struct{}
}

func newLogins() *logins {
	l := &logins{open: map[string]chan struct{}{}}
	l.refused, l.refuse = context.WithCancelCause(context.Background())
	return l
}

// begin notes that a manager's login has prompted. It must run in order with settle.
func (l *logins) begin(encoded json.RawMessage) (prompt resourcemgr.Prompt) {
	_ = json.Unmarshal(encoded, &prompt)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[prompt.Manager] == nil {
		l.open[prompt.Manager] = make(chan struct{})
	}
	return prompt
}

// settle takes a manager/changed, and ends the login of a manager that has started or failed.
func (l *logins) settle(encoded json.RawMessage) {
	var manager resourcemgr.Manager
	if json.Unmarshal(encoded, &manager) != nil || manager.State == "starting" {
		return
	}
	if manager.ErrorKind == fault.Auth {
		l.refuse(errors.New(manager.Error))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if settled := l.open[manager.Name]; settled != nil {
		close(settled)
		delete(l.open, manager.Name)
	}
}

// await waits for the logins at which the user is busy, and reports whether there were any.
func (l *logins) await(ctx context.Context) (waited bool) {
	for ctx.Err() == nil {
		var settled chan struct{}
		l.mu.Lock()
		for _, settled = range l.open {
			break
		}
		l.mu.Unlock()
		if settled == nil {
			break
		}
		select {
		case <-settled:
			waited = true
		case <-ctx.Done():
		}
	}
	return waited
}

func (l *logins) prompting() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.open) > 0
}

// untilLoginRefused runs a wait that could last for days. A refused login ends the wait, since only a new request
// would try that login again.
func (a *app) untilLoginRefused(ctx context.Context, wait func(context.Context) error) error {
	c, err := a.connect()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.logins.refused, stop)()
	err = wait(ctx)
	if errors.Is(err, context.Canceled) && c.logins.refused.Err() != nil {
		return context.Cause(c.logins.refused)
	}
	return err
}
