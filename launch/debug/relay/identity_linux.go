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

// execPatience is for a rank that has put its pid on record, and has yet to become its program.
const execPatience = 3 * time.Second

// verify makes sure that the pid still is the job's process that is meant. It may have gone
// to another since, or be one of another node.
func (o Opening) verify() error {
	deadline := time.Now().Add(execPatience)
	for {
		stat, variables := proc.ReadStat(o.PID), proc.Environment(o.PID)
		rank, hasRank := variables["SLIPWAY_RANK"]
		switch {
		case stat.Ended():
			return ErrGone
		case o.Started != "" && o.Started != stat.Started:
			return ErrStranger
		case o.Job == "":
			return nil
		case variables["SLIPWAY_JOB"] == "" && o.descendsFromJob(stat.Parent):
			// The program has cleared its environment.
			return nil
		case variables["SLIPWAY_JOB"] != o.Job:
			return ErrStranger
		case o.Rank == nil || rank == strconv.Itoa(*o.Rank):
			return nil
		case hasRank || time.Now().After(deadline):
			return ErrStranger
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// descendsFromJob looks for the job's script, or its launcher, from a process's parent upward.
func (o Opening) descendsFromJob(parent int) bool {
	for ; parent > 1; parent = proc.ReadStat(parent).Parent {
		variables := proc.Environment(parent)
		rank, hasRank := variables["SLIPWAY_RANK"]
		if variables["SLIPWAY_JOB"] == o.Job {
			return o.Rank == nil || !hasRank || rank == strconv.Itoa(*o.Rank)
		}
		if slices.ContainsFunc(proc.OpenFiles(parent), o.isHeldByScript) {
			return true
		}
	}
	return false
}

// isHeldByScript reports whether a file is one that the job's shell keeps open: its script, or its journal.
// That shell exports SLIPWAY_JOB only after it has started, which /proc does not show.
func (o Opening) isHeldByScript(path string) bool {
	folder, task, inArray := strings.Cut(o.Job, "@")
	journal := "journal"
	if inArray {
		journal += "." + task
	}
	name := filepath.Base(path)
	return filepath.Base(filepath.Dir(path)) == folder && (name == jobscript.Name || name == journal)
}
