package slipwaytest

// Usage is what a job has used.
type Usage struct {
	Elapsed, Walltime, CPUTime, CPUEfficiency float64
	Cores, CPUTasks                           int
	PeakMemory, Memory                        int64
	PeakOf, MemoryOf                          string
}

// Burn is shell code for one process that holds 100 MB, and uses half a second of CPU time however busy the machine is.
// It then runs further Perl code.
func Burn(then string) string {
	return `perl -e 'vec($block, 100e6, 8) = 1; 1 until (times)[0] + (times)[1] >= 0.5; ` + then + `'`
}

// UsageOf asks what a job has used, once it has ended.
func UsageOf(c *Client, id string) Usage {
	c.T.Helper()
	c.Wait(id)
	return Call[struct{ Usage Usage }](c, "job/get", M{"id": id, "usage": true}).Usage
}

// UsageOnceKnown is UsageOf for accounting that lags.
func UsageOnceKnown(c *Client, id string, isKnown func(Usage) bool) (used Usage) {
	c.T.Helper()
	Until(c.T, "the usage of job "+id, func() bool {
		used = UsageOf(c, id)
		return isKnown(used)
	})
	return used
}
