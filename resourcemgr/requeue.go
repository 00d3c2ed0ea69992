package resourcemgr

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
)

// requeueCodesLifetime is how long a site's exit codes that requeue a job are believed.
const requeueCodesLifetime = 10 * time.Minute

// requeueCodes remembers, by cluster, the exit codes on which the scheduler requeues a job.
type requeueCodes struct {
	mu        sync.Mutex
	byCluster map[string]siteCodes
}

type siteCodes struct {
	codes []int
	// known is false while the scheduler has never answered.
	known   bool
	expires time.Time
}

// noteRequeues marks the findings whose ends the scheduler may answer with a requeue, though no signal was involved.
func (c *session) noteRequeues(found *findings) {
	for task, evidence := range found.units {
		journal := evidence.Journal
		if journal != nil && journal.End != nil && journal.End.Quiet() {
			evidence.MayRequeue = c.mayRequeue(found.record, journal.End.ExitCode)
			found.units[task] = evidence
		}
	}
}

func (c *session) mayRequeue(r *record, exitCode int) bool {
	switch {
	case r.Interactive:
		return false
	case r.RequeuesItself:
		return true
	case exitCode == 0 || !c.definition().Commands.Has(definitions.RequeueCodes):
		return false
	}
	site := c.siteCodes(r.Cluster)
	return !site.known || slices.Contains(site.codes, exitCode)
}

// siteCodes returns a cluster's exit codes that requeue a job, and asks for them if they are too old.
// The answer serves all jobs, so the query ends with the session, not with a request.
func (c *session) siteCodes(cluster string) siteCodes {
	cache := &c.requeueCodes
	cache.mu.Lock()
	defer cache.mu.Unlock()
	site := cache.byCluster[cluster]
	if time.Now().Before(site.expires) {
		return site
	}
	var codes []int
	err := c.query(c.ctx, definitions.RequeueCodes, definitions.Variables{Cluster: cluster}, func(record definitions.Record) {
		if ranges, err := definitions.ParseArray(record.ExitCodes); err == nil {
			codes = append(codes, ranges.Indices...)
		}
	})
	if err == nil || fault.Is(err, fault.Unsupported) {
		site = siteCodes{codes: codes, known: true, expires: time.Now().Add(requeueCodesLifetime)}
	} else {
		slog.Info("the exit codes that requeue a job are not known", "manager", c.config.Name, "error", err)
		site.expires = time.Now().Add(c.pollInterval())
	}
	if cache.byCluster == nil {
		cache.byCluster = map[string]siteCodes{}
	}
	cache.byCluster[cluster] = site
	return site
}

// requeuesItself reports whether one of a job's scripts has the command by which a job goes back to the queue.
func requeuesItself(definition *definitions.Definition, scripts map[string]string) bool {
	for _, text := range scripts {
		if definition.SelfRequeue.Matches(text) {
			return true
		}
	}
	return false
}
