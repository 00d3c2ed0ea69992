package lifecycle

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/resourcemgr/jobscript"
)

// story plays events, a second apart, on a job that the scheduler has accepted as 7.
type story struct {
	unit    Unit
	now     time.Time
	journal string
	owner   string
	started time.Time
	written time.Time
	doomed  bool

	interactive, untagged, mayRequeue, stoppedIsCancelled bool
	log                                                   *definitions.Record
}

func newStory() *story {
	s := &story{now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), owner: "7"}
	s.unit.NativeID = "7"
	s.unit.Enter(Queued, "", s.now)
	return s
}

// play takes a line of the journal; or "says STATE [CODE [REASON]]" or "gone" for a
// status query; or "log STATE [REASON]" for the scheduler's own output; or
// "late" before either for one that began before the last event.
func (s *story) play(event string) {
	s.now = s.now.Add(time.Second)
	evidence := Evidence{
		Now:         s.now,
		Doomed:      s.doomed,
		Interactive: s.interactive,
		Untagged:    s.untagged,
		MayRequeue:  s.mayRequeue,
		Walltime:    time.Minute,
		Grace:       90 * time.Second,
	}
	asked := s.now
	if rest, late := strings.CutPrefix(event, "late "); late {
		event, asked = rest, s.now.Add(-2*time.Second)
	}
	switch words := strings.Fields(event); words[0] {
	case "says":
		evidence.Asked = asked
		evidence.Report = &definitions.Record{NativeID: "7", State: words[1], NativeState: strings.ToUpper(words[1])}
		if len(words) > 2 {
			var code int
			if _, err := fmt.Sscan(words[2], &code); err == nil {
				evidence.Report.ExitCode = &code
			}
			evidence.Report.Reason = strings.Join(words[3:], " ")
		}
	case "gone":
		evidence.Asked, evidence.Log, evidence.StoppedIsCancelled = asked, s.log, s.stoppedIsCancelled
	case "log":
		s.log = &definitions.Record{State: strings.Trim(words[1], "-"), Reason: strings.Join(words[2:], " ")}
	case "stoppedIsCancelled":
		s.stoppedIsCancelled = true
	case "signalled":
		s.unit.Signalled = true
	case "untagged":
		s.untagged = true
	case "mayRequeue":
		s.mayRequeue = true
	case "emptyClaim":
		s.owner, s.started = "", s.now
	case "later":
		s.now = s.now.Add(2 * time.Minute)
		return
	case "cancel":
		s.unit.Cancelling = !s.unit.State.Final()
	case "doom":
		s.doomed = true
	case "terminal":
		s.interactive = true
	case "copy":
		s.owner = "8"
		return
	case "unseen":
		s.journal, s.written = s.journal+strings.Join(words[1:], " ")+"\n", s.now
		return
	case "@start":
		s.journal, s.started, s.written = s.journal+"@start n1\n@run 9\n", s.now, s.now
	default:
		s.journal, s.written = s.journal+event+"\n", s.now
	}
	started := jobscript.File{Data: []byte(s.owner), Modified: s.started}
	journal := jobscript.File{Data: []byte(s.journal), Modified: s.written}
	evidence.Journal = new(jobscript.ReadJournal([]jobscript.File{started, journal, {}}))
	s.unit = Advance(s.unit, evidence)
}

func (s *story) String() string {
	u := s.unit
	text := fmt.Sprint(u.State, " ", u.Signal, " ", u.Reason)
	if u.State == Lost {
		text = "lost"
	}
	if u.ExitCode != nil {
		text += fmt.Sprint(" ", *u.ExitCode)
	}
	if u.Stale {
		text += " stale"
	}
	return strings.Join(strings.Fields(text), " ")
}

func TestStories(t *testing.T) {
	const stopped = "@start; @saw TERM; @end 0"
	for events, want := range map[string]string{
		"@start":                    "running",
		"@start; @end 0":            "completed 0",
		"@start; @end 137 KILL":     "failed 137",
		"says queued - no such GPU": "queued no such GPU",
		"says held":                 "held",
		"@start; says suspended":    "suspended",
		"@start; says unknown":      "running stale",

		// An end with a signal waits for the scheduler.
		"@start; Killed; @end 137 KILL":                            "running",
		"@start; Killed; @end 137 KILL; says failed 137":           "failed KILL",
		"@start; Killed; @end 137 KILL; says failed 0 outOfMemory": "failed KILL outOfMemory",
		"@start; @saw USR1; @end 0; says completed 0":              "completed 0",
		"@start; @saw USR1; @end 0; gone":                          "completed 0",
		stopped:                                                    "running",
		stopped + "; says running":                                 "running",
		stopped + "; says completed 0":                             "failed TERM 0",
		stopped + "; says cancelled":                               "cancelled TERM 0",
		stopped + "; says failed - timeout":                        "failed TERM timeout 0",
		stopped + "; gone":                                         "failed TERM 0",
		"@start; later; @saw TERM; @end 143 TERM; gone":            "failed TERM timeout",
		"@start; cancel; @saw INT; @end 130 INT; says failed 130":  "cancelled INT",
		"@start; later; @saw USR2; @end 0; says completed 0":       "failed timeout 0",
		"@start; @saw USR2; @end 0; says completed 0":              "completed 0",
		"@start; @saw INT; @end 0; gone":                           "completed 0",
		"@start; @saw INT; @stop INT; @end 0; gone":                "failed INT 0",
		"@start; @saw INT; @stop INT; @end 0; @start; @end 0":      "completed 0",
		"@start; says unknown - nodeFailure":                       "running nodeFailure stale",
		"@start; says unknown - nodeFailure; says running":         "running",
		"@start; cancel; @end 0":                                   "completed 0",
		"cancel; gone":                                             "cancelled",
		"@start; says failed 0 nodeFailure":                        "failed nodeFailure",
		"@start; unseen @end 3; says completed 0":                  "failed 3",

		// Requeues, and schedulers that lag.
		stopped + "; says queued":                     "queued",
		stopped + "; says queued; says queued":        "queued",
		stopped + "; says queued; @start; @end 0":     "completed 0",
		stopped + "; @start; @end 2":                  "failed 2",
		stopped + "; says queued; says running; gone": "running stale",
		"@start; says queued":                         "running",
		"@start; later; says queued":                  "queued",
		"@start; says running; says queued":           "queued",
		"@start; late says held":                      "running",

		// Vanishing.
		"@start; gone":                             "running stale",
		"@start; gone; gone":                       "running stale",
		"@start; gone; says running; later; gone":  "running stale",
		"@start; gone; later; gone":                "lost",
		"@start; gone; later; unseen @end 5; gone": "failed 5",
		"@start; gone; later; gone; @end 0":        "completed 0",
		"gone; later; gone; @start":                "running",
		"@start; gone; later; gone; says failed 1": "failed 1",

		// Only an interactive job's own record shows that it completed.
		"terminal; @start; says completed 0; later; says completed 0": "lost",
		"terminal; @start; says completed 0; @end 0":                  "completed 0",
		"terminal; @start; @saw USR1; @end 0; says completed 0":       "completed 0",
		"terminal; @start; says failed 0 nodeFailure":                 "failed nodeFailure",

		// A cancel that comes after the job's own death.
		"@start; Segmentation fault; @end 139 SEGV; cancel; says failed 139": "failed SEGV",
		"@start; cancel; Killed; @end 137 KILL; gone":                        "failed KILL",
		"@start; cancel; Killed; @end 137 KILL; says cancelled":              "cancelled KILL",
		"@start; cancel; Terminated; @end 143 TERM; says failed 143":         "failed TERM",

		// Ends that the scheduler may answer with a requeue.
		"mayRequeue; @start; @end 7":                                                "running",
		"mayRequeue; @start; @end 7; says failed 7":                                 "failed 7",
		"mayRequeue; @start; @end 7; gone":                                          "failed 7",
		"mayRequeue; @start; @end 7; says held; says held":                          "held",
		"mayRequeue; @start; @end 7; says queued; cancel; says cancelled 7":         "cancelled",
		"mayRequeue; @start; @end 7; says queued; @start; @end 0; says completed 0": "completed 0",

		// What the scheduler wrote as it ended a job that it has since forgotten.
		stopped + "; log cancelled; gone":                                          "cancelled TERM 0",
		stopped + "; log failed preempted; gone":                                   "failed TERM preempted 0",
		stopped + "; log -; gone":                                                  "failed TERM 0",
		stopped + "; log -; stoppedIsCancelled; gone":                              "cancelled TERM 0",
		stopped + "; log queued; stoppedIsCancelled; gone":                         "failed TERM 0",
		stopped + "; log -; stoppedIsCancelled; signalled; gone":                   "failed TERM 0",
		stopped + "; log cancelled; signalled; gone":                               "failed TERM 0",
		stopped + "; says queued; log failed nodeFailure; gone":                    "queued stale",
		"@start; log failed timeout; gone":                                         "failed timeout",
		"@start; log -; stoppedIsCancelled; gone; later; gone":                     "lost",
		"@start; Killed; @end 137 KILL; log -; stoppedIsCancelled; gone":           "failed KILL",
		"@start; later; @saw TERM; @end 143 TERM; log -; stoppedIsCancelled; gone": "failed TERM timeout",

		// A report without the job's tag may be about another job.
		"untagged; says completed 0; later; says completed 0": "lost",
		"untagged; @start; says completed 0; @end 0":          "completed 0",
		"untagged; @start; says failed 0 timeout":             "failed timeout",

		// The scheduler has run something, but was it the job script?
		"says completed 0":                                   "queued stale",
		"says completed 0; later; says completed 0":          "lost",
		"says completed 0; @start; @end 0":                   "completed 0",
		"says completed 0; unseen @start n1; says completed": "completed 0",

		// A script that cannot keep its records.
		"says failed 125":               "failed diskFull 125",
		"@start; says failed 125":       "failed 125",
		"emptyClaim; gone; later; gone": "failed diskFull",

		"doom; gone":           "failed dependency",
		"doom; says cancelled": "failed dependency",
		// The copy that the scheduler speaks of found the job claimed, and left.
		"copy; unseen @start n1; says failed 125": "running",
		"copy; says failed 125":                   "queued",
	} {
		s := newStory()
		for event := range strings.SplitSeq(events, "; ") {
			s.play(event)
		}
		require.Equal(t, want, s.String(), events)
	}
}

func TestWhateverHappens(t *testing.T) {
	events := []string{
		"@start", "@start", "@saw TERM", "@saw USR1", "Killed", "@end 0", "@end 1", "@end 137 KILL", "unseen @end 0",
		"later", "cancel", "doom",
		"untagged", "mayRequeue", "log failed timeout", "log cancelled", "signalled",
		"gone", "gone", "late gone",
		"says queued", "says held", "says running", "late says queued", "says suspended", "says unknown",
		"says completed 0", "says failed 0", "says failed 2", "says cancelled 0",
	}
	seeds := uint64(20_000)
	if testing.Short() {
		seeds = 1000
	}
	for seed := range seeds {
		random, s := rand.New(rand.NewPCG(seed, 0)), newStory()
		var played []string
		for range 10 {
			before := s.unit
			played = append(played, events[random.IntN(len(events))])
			s.play(played[len(played)-1])
			u, history := s.unit, strings.Join(played, "; ")
			unknown := strings.Count(history, "gone")
			if s.untagged {
				unknown += strings.Count(history, "says completed")
			} else {
				beforeStart, _, _ := strings.Cut(history, "@start")
				unknown += strings.Count(beforeStart, "says completed")
			}
			exitedWith0 := strings.Contains(history, "@end 0") || strings.Contains(history, "completed")
			var broken string
			switch {
			case before.State.Final() && before.State != Lost && fmt.Sprint(before.Status) != fmt.Sprint(u.Status):
				broken = "a final state changed"
			case u.State == Completed && (*u.ExitCode != 0 || u.Signal != "" || !exitedWith0):
				broken = "completed without evidence"
			case u.State == Completed && u.Attempts == 0:
				broken = "completed without a start"
			case u.State == Lost && (unknown < 2 || !strings.Contains(history, "later") || u.ExitCode != nil):
				broken = "lost too soon"
			case u.State == Cancelled && !strings.Contains(history, "cancel"):
				broken = "cancelled by nobody"
			case u.State.Final() && u.Stale, !u.State.Final() && (u.ExitCode != nil || !u.Ended.IsZero()):
				broken = "both live and final"
			case !u.Ended.IsZero() && u.Ended.Before(u.Started):
				broken = "ended before it started"
			}
			if broken != "" {
				t.Fatalf("%s: %s gives %s", broken, history, s)
			}
		}
	}
}

func TestAnArrayIsItsTasks(t *testing.T) {
	for states, want := range map[string]State{
		"completed completed":        Completed,
		"completed failed cancelled": Failed,
		"completed lost":             Lost,
		"completed cancelled":        Cancelled,
		"failed running queued":      Running,
		"completed queued":           Running,
		"queued held":                Queued,
		"held cancelled":             Held,
		"suspended queued":           Suspended,
	} {
		var tasks []Unit
		for i, state := range strings.Fields(states) {
			tasks = append(tasks, Unit{})
			tasks[i].State = State(state)
			if state == "completed" {
				tasks[i].Started = time.Unix(1, 0)
			}
		}
		require.Equal(t, want, Sum(Unit{}, arrayOf(tasks)).State, states)
	}
}

func TestAThrottledArrayDoesNotSayWhyItWaits(t *testing.T) {
	tasks := make([]Unit, 2)
	tasks[0].State, tasks[0].Started = Completed, time.Unix(1, 0)
	tasks[1].State, tasks[1].Reason = Queued, "no free slot"
	require.Equal(t, Status{State: Running, Started: time.Unix(1, 0)}, Sum(Unit{}, arrayOf(tasks)))
}
