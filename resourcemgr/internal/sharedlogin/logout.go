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
	return l.end(ctx, about)
}

// End ends the shared logins that a route has led to. Unlike LogOut, it leaves other routes free to log in.
func (l *Logins) End(ctx context.Context, route Route) error {
	return l.end(ctx, subject{Route: route.absolute()})
}

func (l *Logins) end(ctx context.Context, about subject) error {
	var failure error
	for _, card := range l.cards() {
		waiting, cancel := context.WithTimeout(ctx, attachTimeout)
		_, _, err := card.tell(waiting, logOutRequest, about)
		if err != nil && waiting.Err() != nil && card.Destination == about.Destination {
			failure = fault.New(fault.Unreachable,
				"the process %d, which holds the login to %s, does not answer; end it to log out",
				card.PID, about.Route.Host)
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
func logoutFile(folder, destination string) string {
	machine, _ := os.Hostname()
	return filepath.Join(folder, fmt.Sprintf("%s.%.4x.out", destination, sha256.Sum256([]byte(machine))))
}

// noteLogout may fail on a full disk. The login's users are told all the same.
func (l *Logins) noteLogout(destination string) {
	if destination != "" && os.MkdirAll(l.Folder, 0o700) == nil {
		_ = os.WriteFile(logoutFile(l.Folder, destination), []byte(time.Now().Format(time.RFC3339Nano)), 0o600)
	}
}

// overSuffix is added to the name of a logoutFile by the next login. A holder that logs out removes that file.
const overSuffix = ".over"

func (l *Logins) endLogout(destination string) {
	file := logoutFile(l.Folder, destination)
	_ = os.Rename(file, file+overSuffix)
}

// MayResume reports whether a logout has ended a login that needed no answer, and the user has logged in since.
// Such a login is not kept by default, so it may have been too short to join.
func (u *User) MayResume() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.holder == nil || !u.holder.loggedOut.Load() || u.login.Link == nil || u.login.Prompted {
		return false
	}
	_, err := os.Lstat(logoutFile(u.logins.Folder, u.holder.destination) + overSuffix)
	return err == nil
}

// hasLoggedOut reports whether the user has logged out of a destination since this process began.
func (l *Logins) hasLoggedOut(destination string) bool {
	text, _ := os.ReadFile(logoutFile(l.Folder, destination))
	at, err := time.Parse(time.RFC3339Nano, string(text))
	return err == nil && at.After(l.Began)
}
