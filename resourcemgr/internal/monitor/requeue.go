package monitor

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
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
func (m *Monitor) noteRequeues(found *findings) {
	for task, evidence := range found.units {
		journal := evidence.Journal
		if journal != nil && journal.End != nil && journal.End.Quiet() {
			// The end of a user's script awaits the scheduler's word too. Output that is held back is in its place only
			// then, and a script that exits with 0 has failed if the scheduler killed one of its processes for memory.
			evidence.MayRequeue = journal.Script != nil || m.mayRequeue(found.record, journal.End.ExitCode)
			found.units[task] = evidence
		}
	}
}

func (m *Monitor) mayRequeue(r *records.Record, exitCode int) bool {
	switch {
	case r.Interactive || r.Within != nil:
		return false
	case r.RequeuesItself:
		return true
	case exitCode == 0 || !m.Scheduler().Has(definitions.RequeueCodes):
		return false
	}
	site := m.siteCodes(r.Cluster)
	return !site.known || slices.Contains(site.codes, exitCode)
}

// siteCodes returns a cluster's exit codes that requeue a job, and asks for them if they are too old.
// The answer serves all jobs, so the query ends with the connection, not with a request.
func (m *Monitor) siteCodes(cluster string) siteCodes {
	cache := &m.requeueCodes
	cache.mu.Lock()
	defer cache.mu.Unlock()
	site := cache.byCluster[cluster]
	if time.Now().Before(site.expires) {
		return site
	}
	codes, err := m.Scheduler().RequeueCodes(m.Context(), cluster)
	if err == nil || fault.Is(err, fault.Unsupported) {
		site = siteCodes{codes: codes, known: true, expires: time.Now().Add(requeueCodesLifetime)}
	} else {
		slog.Info("the exit codes that requeue a job are not known", "manager", m.Config.Name, "error", err)
		site.expires = time.Now().Add(m.PollInterval())
	}
	if cache.byCluster == nil {
		cache.byCluster = map[string]siteCodes{}
	}
	cache.byCluster[cluster] = site
	return site
}
