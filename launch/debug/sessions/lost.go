package sessions

import (
	"context"
	"fmt"
	"slices"
	"time"

	"slipway/launch/rankset"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

const (
	// lookInterval is the pause between two looks for ranks that are not going to come.
	lookInterval = 2 * time.Second
	// shortestSilence keeps a short debug.grace from failing ranks that are only slow.
	shortestSilence = time.Minute
)

// gatherLaunched is gather for the ranks that a launcher starts. Hydra does not end the job for a rank that dies
// before MPI_Init, so this ends the session for it. sureOfRound is as in look.
func (s *Debugging) gatherLaunched(ctx context.Context, sureOfRound bool) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		losses := lossDetector{timeout: max(s.hub.Grace, shortestSilence)}
		for {
			select {
			case <-watching.Done():
				return
			case <-time.After(lookInterval):
			}
			if loss := losses.see(s.look(watching, sureOfRound), time.Now()); loss != "" {
				s.Abort(fmt.Sprintf("%s; slipway logs %s shows the job's output", loss, s.job))
				return
			}
		}
	}()
	return s.gather(ctx)
}

// absence is what one look shows of the ranks that a session waits for.
type absence struct {
	// ranks holds, in order, those whose relays are not connected.
	ranks []int
	// othersConnected is whether the relay of some other rank is.
	othersConnected bool
	// failure is set if one of ranks has failed.
	failure *jobscript.RankFailure
}

// look finds no absence while the link is lost or the job does not run. Until a relay connects, the job's folder may
// tell of the ranks before a restart or a requeue, so it is read sooner only if sureOfRound.
func (s *Debugging) look(ctx context.Context, sureOfRound bool) absence {
	found := absence{othersConnected: len(s.Ranks()) > 0}
	for rank, instance := range s.Awaited() {
		switch presence := s.hub.Look(instance); {
		case !presence.Hub:
			return absence{}
		case presence.Relay:
			found.othersConnected = true
		default:
			found.ranks = append(found.ranks, rank)
		}
	}
	if len(found.ranks) == 0 || (!found.othersConnected && !sureOfRound) {
		return absence{}
	}
	job, err := s.parts.Jobs.Get(ctx, s.job, s.task)
	if err != nil || job.State != lifecycle.Running {
		return absence{}
	}
	slices.Sort(found.ranks)
	failure, hasFailed := s.parts.Relays.FirstFailure(ctx, s.job, s.task)
	if hasFailed && slices.Contains(found.ranks, failure.Rank) {
		found.failure = &failure
	}
	return found
}

// lossDetector decides from successive looks that ranks are not going to come.
type lossDetector struct {
	// timeout is for ranks that leave no record, as when their shell is killed or their node lacks the job's folder.
	timeout time.Duration

	last absence
	// since is when a rank last came or went.
	since time.Time
}

// see takes a look, and says which ranks are lost, or returns "".
func (d *lossDetector) see(found absence, now time.Time) string {
	last := d.last
	d.last = found
	// Until the first relay connects, the job may be in its setup.
	if !last.othersConnected || !found.othersConnected || !slices.Equal(found.ranks, last.ranks) {
		d.since = now
	}
	switch {
	case found.failure != nil && last.failure != nil:
		// The pause has let the rank's last words reach the user, and another launcher end the job itself.
		return found.failure.String()
	case now.Sub(d.since) > d.timeout:
		return fmt.Sprintf("nothing has been heard of %s for %v, and debug.grace allows no longer",
			rankset.Of(found.ranks...).Ranks(), d.timeout)
	}
	return ""
}
