// Package sharedlogin lets all of a user's Slipway processes on a machine share one SSH login to a host.
//
// The login belongs to a process of its own, its holder, so that any other may be killed. The holder has the
// connection, its sessions and what has been learnt of the host. The others are its users: each attaches to it, and
// calls the methods of host.Host there. The first that finds no holder starts one, and the holder ends when it has no
// user and its login is no longer kept.
//
// A holder listens on a private socket with a random name, which its card in the state folder gives. Over that socket
// the two speak SSH, for the sake of its channels: each call has one, with its own flow of data, and a call is
// cancelled when its channel closes. The card's keys prove each end to the other.
//
// Where no holder can be had, a process logs in by itself.
package sharedlogin

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/remote"
	"slipway/resourcemgr/internal/sshlink"
)

// Link is one SSH login.
type Link interface {
	Host(ctx context.Context, shell, setup string) (host.Host, error)
	// Done is closed when the link has died, and Err then says why.
	Done() <-chan struct{}
	Err() error
	Close()
}

// Dial logs in. ctx bounds only that.
type Dial func(ctx context.Context, dialer *sshlink.Dialer) (Link, error)

// DialSSH is the Dial of real hosts.
func DialSSH(ctx context.Context, dialer *sshlink.Dialer) (Link, error) {
	link, err := remote.Open(ctx, dialer)
	if err != nil {
		return nil, err
	}
	return link, nil
}

// Route is a host as a manager names it.
type Route struct{ Host, ConfigFile string }

// absolute returns the route as it reads from any folder.
func (r Route) absolute() Route {
	if r.ConfigFile != "" && r.ConfigFile != "none" && !strings.HasPrefix(r.ConfigFile, "~") {
		r.ConfigFile, _ = filepath.Abs(r.ConfigFile)
	}
	return r
}

func (r Route) dialer() *sshlink.Dialer {
	return &sshlink.Dialer{Host: r.Host, ConfigFile: r.ConfigFile}
}

// Status describes a login that is open.
type Status struct {
	Since     time.Time `json:"since"`
	Processes int       `json:"processes" jsonschema:"How many Slipway processes use it now."`
	Until     time.Time `json:"until,omitzero" jsonschema:"While no process uses it: when it ends."`
	Holder    int       `json:"holder" jsonschema:"The id of the process that holds it."`
}

// Logins is the logins of one user on this machine.
type Logins struct {
	// Folder holds the holders' cards.
	Folder string
	// Start starts a holder. Without it, nothing is shared.
	Start Start
	// Dial is for a login that is not shared.
	Dial Dial
	// Began is when this process did.
	Began time.Time
}

// statusTimeout is for a holder that does not answer, as one that is stopped.
const statusTimeout = 10 * time.Second

// Status returns the shared login that a route has led to, or nil. It reaches no host.
func (l *Logins) Status(route Route) *Status {
	ctx, cancel := context.WithTimeout(context.Background(), statusTimeout)
	defer cancel()
	for _, card := range l.cards() {
		var status Status
		found, answer, _ := card.tell(ctx, statusRequest, subject{Route: route.absolute()})
		if found && json.Unmarshal(answer, &status) == nil {
			return &status
		}
	}
	return nil
}
