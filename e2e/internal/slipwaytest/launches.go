package slipwaytest

import "github.com/stretchr/testify/require"

const Awkward = "a b 'c' \"d\" $(touch ran) `touch ran` ${HOME} \\ é世\n#PBS -q x\r\n*;&"

// UntilGo keeps a job running until the test writes the file go.
const UntilGo = "echo ready; until [ -e go ]; do sleep 0.05; done; "

const GreeterSource = "#include <stdio.h>\nint main(void) {\n\tputs(GREETING);\n}\n"

func With(launch M, more ...M) M {
	changed := M{}
	for _, keys := range append([]M{launch}, more...) {
		for key, value := range keys {
			changed[key] = value
		}
	}
	return changed
}

func Completes(c *Client, launch M) Ran {
	c.T.Helper()
	ran := c.RunJob(launch)
	require.Equal(c.T, "completed 0", ran.Job.End(), ran.Build+ran.Stderr)
	return ran
}

func CwdOf(c *Client, id string) string {
	return Call[struct{ Cwd string }](c, "job/get", M{"id": id}).Cwd
}

// OutputOnRelease releases a held job, and returns what it then prints.
func OutputOnRelease(c *Client, id string) string {
	c.Do("job/release", M{"id": id})
	c.Wait(id)
	return c.Run("logs", id).Stdout
}
