package jobscript

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// NoTask stands for the task of a job that is not an array.
const NoTask = -1

// Path returns one of the files, such as stdout, that each task has in the job's folder.
func Path(directory, name string, task int) string {
	if task == NoTask {
		return directory + "/" + name
	}
	return directory + "/" + name + "." + strconv.Itoa(task)
}

// Cancelled is a file in the job's folder that keeps any copy of the job from starting.
const Cancelled = "cancelled"

// Watchers is a file of slots in the folder of ranks. A slot has a number, and then "remote" while another node than
// the job's first has ranks that the scheduler does not know of.
const Watchers = "watchers"

// RemoteWatcher starts the name of a file there that says the same by existing. Users' launchers make such files.
const RemoteWatcher = "remote-watcher."

// JournalFiles are the files that ReadJournal takes, in its order.
var JournalFiles = [...]string{"started", "journal", "paths"}

// File is the content of a file, and when it was last written. Both are zero if it is absent.
type File struct {
	Data     []byte
	Modified time.Time
}

// Journal is what a job, or one task of it, has recorded about its latest attempt.
type Journal struct {
	// Owner is the native id of the copy of the job that claimed it.
	Owner string
	// Attempts counts the starts. There are several after a requeue.
	Attempts int
	Node     string
	Started  time.Time
	// PID is the program's or its launcher's, and 0 if preparation never got that far.
	PID int
	// Stdout and Stderr are set if the output goes elsewhere than the job's folder.
	Stdout, Stderr string
	// Script is set for a user's script that the scheduler has read itself.
	Script *Script
	End    *End
	// CPUTime, in seconds, and the PeakMemory of the largest process, in bytes, come after End, or not at all.
	// Until they have, the job is Measuring.
	Measuring  bool
	CPUTime    float64
	PeakMemory int64
}

// Script is what the job of a user's script records about the scheduler's handling of its output.
type Script struct {
	// The scheduler writes to a file of the user's, of which LogStart bytes are older than this attempt.
	// LogID is its name for the job there.
	LogStart int64
	LogID    string
	// Spooled is whether it delivers the output only after the job's end.
	Spooled bool
}

// End is a job's own record of its end.
type End struct {
	At time.Time `json:"at"`
	// ExitCode holds unless the program died of Signal.
	ExitCode int    `json:"exitCode,omitempty"`
	Signal   string `json:"signal,omitempty"`
	// Saw lists the signals that reached the script.
	Saw []string `json:"saw,omitempty"`
	// Passed lists those that came to the job's first process alone, which is not how a scheduler ends a job.
	Passed []string `json:"passed,omitempty"`
	// Script is whether it is a user's script, which the scheduler has seen end just as it did.
	Script bool `json:"script,omitempty"`
	// Stop is the one among them, other than TERM, by which the scheduler ends jobs.
	Stop string `json:"stop,omitempty"`
	// InSetup is whether the job ended before its program started.
	InSetup bool `json:"inSetup,omitempty"`
	// Abandoned is whether its ranks ended it, since no debugger came for them.
	Abandoned bool `json:"abandoned,omitempty"`
	// Rank is the one that failed first. ExitCode and Signal are then its own, not the launcher's.
	Rank *int `json:"rank,omitempty"`
	// Fault is why the job has failed whatever its status, such as diskFull.
	Fault string `json:"fault,omitempty"`
}

// Quiet reports whether no signal was involved, so that the scheduler has nothing to add.
func (e *End) Quiet() bool { return e.Signal == "" && len(e.Saw) == 0 }

// Provoked reports whether a cancel may have caused it, which reaches the script as well as the program.
func (e *End) Provoked() bool { return len(e.Saw) > 0 }

// StoppedBy returns the signal that told the job to stop, or "".
func (e *End) StoppedBy() string {
	for _, signal := range []string{"TERM", e.Stop} {
		if e.SentToAll(signal) {
			return signal
		}
	}
	return ""
}

// SentToAll reports whether a signal has reached the script and the processes that it started.
func (e *End) SentToAll(signal string) bool {
	return slices.Contains(e.Saw, signal) && !slices.Contains(e.Passed, signal)
}

// ReadJournal reads the JournalFiles. It passes over a line that is still being written.
func ReadJournal(files []File) Journal {
	started, events, paths := files[0], files[1], files[2]
	journal := Journal{Owner: strings.TrimSpace(string(started.Data)), Started: started.Modified}
	if parts := strings.Split(string(paths.Data), "\x00"); len(parts) == 3 {
		journal.Stdout, journal.Stderr = parts[0], parts[1]
	}
	// end gathers what the latest attempt has said so far.
	var end End
	var deathReported bool
	for line := range strings.Lines(string(events.Data)) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		event, detail, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch event {
		case "@start":
			journal.Attempts++
			journal.Node, journal.PID, journal.Script, journal.End = detail, 0, nil, nil
			journal.Measuring, journal.CPUTime, journal.PeakMemory = false, 0, 0
			end, deathReported = End{}, false
		case "@measuring":
			journal.Measuring = true
		case "@used":
			journal.readUsed(detail)
		case "@again":
			deathReported = false
		case "@abandoned":
			end.Abandoned = true
		case "@run":
			journal.PID, _ = strconv.Atoi(detail)
		case "@saw":
			if !slices.Contains(end.Saw, detail) {
				end.Saw = append(end.Saw, detail)
			}
			end.Passed = slices.DeleteFunc(slices.Clone(end.Passed), func(signal string) bool { return signal == detail })
		case "@passed":
			end.Passed = append(end.Passed, detail)
		case "@script":
			digits, id, _ := strings.Cut(detail, " ")
			size, _ := strconv.ParseInt(digits, 10, 64)
			journal.Script, end.Script = &Script{LogStart: size, LogID: id}, true
		case "@spooled":
			if journal.Script != nil {
				journal.Script.Spooled = true
			}
		case "@stop":
			end.Stop = detail
		case "@fault":
			end.Fault = detail
		case "@rank":
			digits, how, _ := strings.Cut(detail, " ")
			if rank, err := strconv.Atoi(digits); err == nil {
				end.Rank, deathReported = &rank, how == "killed"
			}
		case "@end":
			digits, signal, _ := strings.Cut(detail, " ")
			status, err := strconv.Atoi(digits)
			if err != nil {
				continue
			}
			end.At, end.ExitCode, end.Signal, end.InSetup = events.Modified, status, "", journal.PID == 0
			// Shells report every fatal signal but INT and PIPE.
			if signal != "" && (deathReported || slices.Contains(end.Saw, signal)) {
				end.ExitCode, end.Signal = 0, strings.TrimPrefix(signal, "SIG")
			}
			journal.End = new(end)
		default:
			// This is @killed, or a shell's own words.
			deathReported = true
		}
	}
	return journal
}

// readUsed reads "SECONDS KIB", which is empty if some rank has not recorded its own.
func (j *Journal) readUsed(detail string) {
	seconds, kibibytes, _ := strings.Cut(detail, " ")
	cpuTime, _ := time.ParseDuration(seconds + "s")
	peak, _ := strconv.ParseInt(kibibytes, 10, 64)
	j.Measuring, j.CPUTime, j.PeakMemory = false, cpuTime.Seconds(), peak*1024
}

// ReadNote reads the name of a file in the inbox.
func ReadNote(name string) (folder string, task int) {
	folder, digits, _ := strings.Cut(name, "@")
	task, err := strconv.Atoi(digits)
	if err != nil {
		return folder, NoTask
	}
	return folder, task
}

// RecordProgram is RankSlot.RecordPID for the journal of a job that has no launcher.
func RecordProgram(journal string, pid int) error {
	file, err := os.OpenFile(journal, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "@run %d\n", pid)
	return errors.Join(err, file.Close())
}
