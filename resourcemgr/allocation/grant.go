package allocation

import (
	"strconv"
	"strings"
	"time"

	"slipway/definitions/document"
)

// The files in an allocation's folder by which its keeper tells what it holds.
const (
	// NodesFile has a line "NODE CORES GPUS MEGABYTES" for each node.
	NodesFile = "keeper/nodes"
	// EndsFile has the time of its end, in seconds since 1970, if the scheduler tells that.
	EndsFile = "keeper/ends"
)

// Grant is what the scheduler has given to an allocation.
type Grant struct {
	// Attempt counts the allocation's starts. One that is requeued may get other nodes.
	Attempt int `json:"attempt"`
	// Cores holds the number of them on each node.
	Cores []int `json:"cores"`
	// GPUs is the most that a node has.
	GPUs int `json:"gpus,omitempty"`
	// Limit is how long the scheduler lets it run from its start, if the scheduler says so.
	Limit document.Duration `json:"limit,omitempty"`
}

// ReadGrant reads NodesFile and EndsFile. started is by the host's clock too. It reports false if nodes is not whole.
func ReadGrant(nodes, ends string, started time.Time) (Grant, bool) {
	var grant Grant
	for line := range strings.Lines(nodes) {
		words := strings.Fields(line)
		if len(words) < 3 || !strings.HasSuffix(line, "\n") {
			return Grant{}, false
		}
		cores, errCores := strconv.Atoi(words[1])
		gpus, errGPUs := strconv.Atoi(words[2])
		if errCores != nil || errGPUs != nil {
			return Grant{}, false
		}
		grant.Cores, grant.GPUs = append(grant.Cores, cores), max(grant.GPUs, gpus)
	}
	seconds, err := strconv.ParseInt(strings.TrimSpace(ends), 10, 64)
	if end := time.Unix(seconds, 0); err == nil && end.After(started) {
		grant.Limit = document.Duration(end.Sub(started))
	}
	return grant, len(grant.Cores) > 0
}
