package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"slipway/resourcemgr"
	"slipway/rpc"
)

// holdLoginVerb starts the process that holds a shared login. It is not for people.
const holdLoginVerb = "hold-login"

func loginHolder() []string {
	self, err := os.Executable()
	if err != nil {
		return nil
	}
	return []string{self, holdLoginVerb}
}

func holdLogin(ctx context.Context) int {
	if resourcemgr.HoldLogin(ctx) != nil {
		return exitFailure
	}
	return 0
}

// loginColumn says in a few words how long a manager's login lasts.
func loginColumn(manager resourcemgr.Manager) string {
	switch login := manager.Login; {
	case login == nil:
		return "-"
	case login.Processes > 0:
		return fmt.Sprintf("used by %d", login.Processes)
	default:
		return "until " + timeOfDay(login.Until)
	}
}

// timeOfDay adds the date to a time that is far off.
func timeOfDay(at time.Time) string {
	if time.Until(at) > 20*time.Hour {
		return at.Local().Format("Jan 2 15:04")
	}
	return at.Local().Format("15:04")
}

func (a *app) login() *cobra.Command {
	return &cobra.Command{
		Use:   "login MANAGER",
		Short: "Log in to a manager's host, for all Slipway processes",
		Long: "Log in to a manager's host, for all Slipway processes on this machine.\n" +
			"The login lasts while any of them uses it, and for the manager's keepLogin after that.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeManagers(),
		RunE:              func(_ *cobra.Command, args []string) error { return a.logIn(params{"name": args[0]}) },
	}
}

func (a *app) logIn(manager params) error {
	listed, err := call[rpc.Managers](a, "manager/list", manager)
	if err != nil {
		return err
	}
	if m := listed.Managers[0]; m.Host == "" && m.Error == "" {
		return fmt.Errorf("the manager %s runs on this machine, so it has no login", m.Name)
	}
	if _, err := call[resourcemgr.Manager](a, "manager/start", manager); err != nil {
		return err
	}
	// Once this process has let go, the login shows how long it lasts.
	_, err = show(a, "manager/stop", manager, func(m resourcemgr.Manager) error {
		switch {
		case m.Login == nil:
			return printLine("logged in to %s, but the login is not kept; set keepLogin in the manager %s to keep it",
				m.Host, m.Name)
		case m.Login.Processes > 0:
			return printLine("logged in to %s, and other Slipway processes use the login", m.Host)
		}
		return printLine("logged in to %s until %s, or for as long as the login is used", m.Host, timeOfDay(m.Login.Until))
	})
	return err
}

func (a *app) logout() *cobra.Command {
	return &cobra.Command{
		Use:   "logout MANAGER",
		Short: "End the login to a manager's host, for all Slipway processes",
		Long: "End the login to a manager's host, for all Slipway processes on this machine.\n" +
			"Their builds and interactive jobs there end. Other jobs go on.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeManagers(),
		RunE: func(_ *cobra.Command, args []string) error {
			_, err := show(a, "manager/logout", params{"name": args[0]}, func(m resourcemgr.Manager) error {
				return printLine("logged out of %s", m.Host)
			})
			return err
		},
	}
}
