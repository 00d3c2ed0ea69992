package simtest

import (
	"context"
	"sync/atomic"

	"slipway/resourcemgr"
)

// User answers the prompts of all processes with Password.
type User struct {
	// Away leaves each new prompt open until it is withdrawn.
	Away atomic.Bool

	asked, open atomic.Int64
}

// Prompts returns how many prompts there have been, and how many of them are open.
func (u *User) Prompts() (asked, open int) { return int(u.asked.Load()), int(u.open.Load()) }

func (u *User) ask(ctx context.Context, _ resourcemgr.Prompt) (string, error) {
	u.asked.Add(1)
	if !u.Away.Load() {
		return Password, nil
	}
	u.open.Add(1)
	defer u.open.Add(-1)
	<-ctx.Done()
	return "", ctx.Err()
}
