package managers

import (
	"context"
	"slices"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/sharedlogin"
)

// rejoinInterval is how often a manager that waits for the user looks whether another process has logged in.
const rejoinInterval = 2 * time.Second

// logOutEvent is the user's manager/logout. It has the manager as its file describes it now.
type logOutEvent struct{ manager Manager }

// LogOut stops a manager, and ends the login to its host for every process. None of them logs in again unasked.
func (r *Registry) LogOut(ctx context.Context, name string) (Manager, error) {
	shown, err := r.Describe(name)
	if err != nil {
		return Manager{}, err
	}
	o := r.owner(shown.Name)
	// The manager may be running by an earlier version of its file.
	var routes []sharedlogin.Route
	for _, config := range []Config{shown.Config, o.snapshot().shown.Config} {
		if config.Host != "" && !slices.Contains(routes, config.route()) {
			routes = append(routes, config.route())
		}
	}
	if len(routes) == 0 && shown.State == InError {
		return Manager{}, fault.New(shown.ErrorKind, "%s", shown.Error)
	}
	if len(routes) == 0 {
		return Manager{}, fault.New(fault.Conflict, "the manager %s runs on this machine, so it has no login", shown.Name)
	}
	o.send(logOutEvent{shown})
	for _, route := range routes {
		if err := r.logins.LogOut(ctx, route); err != nil {
			return Manager{}, err
		}
	}
	return r.Describe(name)
}

// logOutIfLast ends a login that is kept for a manager that has been removed, since no command could name it now.
func (r *Registry) logOutIfLast(removed Manager) {
	if removed.Login == nil || removed.Login.Processes > 0 {
		return
	}
	for _, other := range r.List() {
		if other.Login != nil && other.Login.Holder == removed.Login.Holder {
			return
		}
	}
	// If this fails, the login ends after keepLogin.
	_ = r.logins.End(r.ctx, removed.route())
}

func (o *owner) logOut(described Manager) {
	o.stop(described)
	o.life = o.life.logOut(described.Config, sharedlogin.LoggedOut(described.Host))
	o.publish()
	o.planRetry()
}

// rejoin starts a manager that waits for the user, if the user has since logged in through another process.
func (o *owner) rejoin() {
	switch {
	case o.login.logins.Status(o.life.config.route()) != nil:
		o.retryStart(rejoining)
	case o.login.mayResume():
		o.retryStart(InPassing)
	default:
		o.planRetry()
	}
}
