package slipwaytest

import (
	"time"

	"github.com/stretchr/testify/require"
)

// Manager is an entry of manager/list.
type Manager struct{ Name, Definition, State, Error, PollInterval string }

// Managers lists the managers, with the built-in one first.
func Managers(c *Client) []Manager {
	return Call[struct{ Managers []Manager }](c, "manager/list", nil).Managers
}

// System is the view of a cluster, or a change in it.
type System struct {
	Queues, Nodes, Jobs []M
	Removed             struct{ Jobs []string }
}

// StartChecks sends manager/check. A check that hangs in the first minute gives up before the
// test does, and so says what it waited for.
func StartChecks(c *Client, params M) (request int) {
	params["timeout"] = (Timeout - time.Minute).String()
	return c.Send("manager/check", params)
}

// ChecksNotOK waits for manager/check, and returns the status of each check that did not pass.
func ChecksNotOK(c *Client, request int) map[string]string {
	c.T.Helper()
	checks := Result[struct {
		Checks []struct{ Name, Status, Cause string }
	}](c, request).Checks
	require.NotEmpty(c.T, checks)
	statuses := map[string]string{}
	for _, check := range checks {
		if check.Status != "ok" {
			statuses[check.Name] = check.Status
			c.T.Logf("%s: %s", check.Name, check.Cause)
		}
	}
	return statuses
}
