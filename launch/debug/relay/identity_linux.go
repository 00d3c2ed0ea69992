package relay

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"slipway/launch/debug/internal/proc"
	"slipway/resourcemgr/jobscript"
)

// execTimeout is for a rank that has put its pid on record, and has yet to become its program.
const execTimeout = 3 * time.Second

// verify makes sure that the pid still is the job's process that is meant. It may have gone
// to another since, or be one of another node.
func (t Target) verify() error {
	deadline := time.Now().Add(execTimeout)
	for {
		stat, variables := proc.ReadStat(t.PID), proc.Environment(t.PID)
		rank, hasRank := variables["SLIPWAY_RANK"]
		switch {
		case stat.Ended():
			return ErrGone
		case t.Started != "" && t.Started != stat.Started:
			return ErrOtherProcess
		case t.Job == "":
			return nil
		case variables["SLIPWAY_JOB"] == "" && t.descendsFromJob(stat.Parent):
			// The program has cleared its environment.
			return nil
		case variables["SLIPWAY_JOB"] != t.Job:
			return ErrOtherProcess
		case t.Rank == nil || rank == strconv.Itoa(*t.Rank):
			return nil
		case hasRank || time.Now().After(deadline):
			return ErrOtherProcess
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// descendsFromJob looks for the job's script, or its launcher, from a process's parent upward.
func (t Target) descendsFromJob(parent int) bool {
	for ; parent > 1; parent = proc.ReadStat(parent).Parent {
		variables := proc.Environment(parent)
		rank, hasRank := variables["SLIPWAY_RANK"]
		if variables["SLIPWAY_JOB"] == t.Job {
			return t.Rank == nil || !hasRank || rank == strconv.Itoa(*t.Rank)
		}
		if slices.ContainsFunc(proc.OpenFiles(parent), t.isHeldByScript) {
			return true
		}
	}
	return false
}

// isHeldByScript reports whether a file is one that the job's shell keeps open: its script, or its journal.
// That shell exports SLIPWAY_JOB only after it has started, which /proc does not show.
func (t Target) isHeldByScript(path string) bool {
	folder, task, inArray := strings.Cut(t.Job, "@")
	journal := "journal"
	if inArray {
		journal += "." + task
	}
	name := filepath.Base(path)
	return filepath.Base(filepath.Dir(path)) == folder && (name == jobscript.Name || name == journal)
}
