package slipwaytest

import (
	"maps"

	"github.com/stretchr/testify/require"
)

// Awkward is text that every kind of quoting has to get right.
const Awkward = "a b 'c' \"d\" $(touch ran) `touch ran` ${HOME} \\ é世\n#PBS -q x\r\n*;&"

// UntilGo keeps a job running until the test writes the file go.
const UntilGo = "echo ready; until [ -e go ]; do sleep 0.1; done; "

// GreeterSource is a C program that prints the macro GREETING.
const GreeterSource = "#include <stdio.h>\nint main(void) {\n\tputs(GREETING);\n}\n"

// With returns a copy of a launch with further keys.
func With(launch M, more ...M) M {
	changed := M{}
	maps.Copy(changed, launch)
	for _, keys := range more {
		maps.Copy(changed, keys)
	}
	return changed
}

// Completes runs a launch, which must end with exit code 0.
func Completes(c *Client, launch M) Ran {
	c.T.Helper()
	ran := c.RunJob(launch)
	require.Equal(c.T, "completed 0", ran.Job.End(), ran.Build+ran.Stderr)
	return ran
}

// CwdOf returns the folder in which a job runs.
func CwdOf(c *Client, id string) string {
	return Call[struct{ Cwd string }](c, "job/get", M{"id": id}).Cwd
}

// OutputOnRelease releases a held job, and returns what it then prints.
func OutputOnRelease(c *Client, id string) string {
	c.Do("job/release", M{"id": id})
	c.Wait(id)
	return c.Run("logs", id).Stdout
}
