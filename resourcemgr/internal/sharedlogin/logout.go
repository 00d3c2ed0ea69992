package sharedlogin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"slipway/definitions/fault"
)

// LogOut ends a route's shared logins, of any version of Slipway, and any that is being made.
func (l *Logins) LogOut(ctx context.Context, route Route) error {
	if l.Start == nil {
		return nil
	}
	about := subject{Route: route.absolute()}
	// An SSH configuration that is broken now must not keep its login open.
	about.Destination, _ = about.Route.dialer().Destination(ctx)
	l.noteLogout(about.Destination)
	var failure error
	for _, card := range l.cards() {
		waiting, cancel := context.WithTimeout(ctx, attachTimeout)
		_, _, err := card.tell(waiting, logOutRequest, about)
		if err != nil && waiting.Err() != nil && card.Destination == about.Destination {
			failure = fault.New(fault.Unreachable,
				"the process %d, which holds the login to %s, does not answer; end it to log out", card.PID, route.Host)
		}
		cancel()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return failure
}

// LoggedOut returns the error that a logout leaves the users of a login with.
func LoggedOut(hostName string) error {
	return fault.New(fault.Auth,
		`you have logged out of %s; run "slipway login" or start the manager to log in again`, hostName)
}

// logoutFile holds the time of this machine's logout from a destination, until the next login. It is for processes that
// the holder could not tell, such as an editor that had yet to use the login.
func (l *Logins) logoutFile(destination string) string {
	machine, _ := os.Hostname()
	return filepath.Join(l.Folder, fmt.Sprintf("%s.%.4x.out", destination, sha256.Sum256([]byte(machine))))
}

// noteLogout may fail on a full disk. The login's users are told all the same.
func (l *Logins) noteLogout(destination string) {
	if destination != "" && os.MkdirAll(l.Folder, 0o700) == nil {
		_ = os.WriteFile(l.logoutFile(destination), []byte(time.Now().Format(time.RFC3339Nano)), 0o600)
	}
}

func (l *Logins) forgetLogout(destination string) { _ = os.Remove(l.logoutFile(destination)) }

// hasLoggedOut reports whether the user has logged out of a destination since this process began.
func (l *Logins) hasLoggedOut(destination string) bool {
	text, _ := os.ReadFile(l.logoutFile(destination))
	at, err := time.Parse(time.RFC3339Nano, string(text))
	return err == nil && at.After(l.Began)
}
