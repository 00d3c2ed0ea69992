// Package reports reads what the ranks of one run left under a checker, and gives the verdict. It runs nothing.
//
// Each rank leaves started.RANK.PID, with its program's path and then the reasons why the checker cannot see all of
// that program. Each of its processes may leave report.RANK.PID, in the checker's format.
package reports

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"slipway/definitions"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
)

const (
	// maxFile is how much of one file is read.
	maxFile = 32 << 20
	// maxGaps is how many different reasons for unchecked ranks are given.
	maxGaps = 10
)

// Run says where a run's reports are, and what is known about it.
type Run struct {
	Tool    string
	Checker definitions.Checker
	Folder  string
	Ranks   int
	Sources Sources
	// CutShort says why the program did not run to its end, or is empty if it did.
	CutShort string
	// Caveats are about the parts of the program that were not built for the checker.
	Caveats []string
}

// process is the origin of one file.
type process struct {
	rank int
	pid  string
}

// reading is a Run on its way to a verdict.
type reading struct {
	Run
	findings merger
	// gaps has the ranks that were not checked to their end, by the reason.
	gaps    map[string][]int
	reasons []string
	// parents has the ranks whose own program started another, which the checker did not follow.
	parents []int
}

var fileName = regexp.MustCompile(`^(started|report)\.(\d{1,6})\.(\d+)$`)

// Read reads a run's reports. What is absent or damaged is no error, but keeps the verdict from being clean.
func Read(ctx context.Context, run Run) (resourcemgr.Checked, error) {
	entries, err := os.ReadDir(run.Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return resourcemgr.Checked{}, err
	}
	started, reported := map[int][]process{}, map[int][]process{}
	for _, entry := range entries {
		parts := fileName.FindStringSubmatch(entry.Name())
		if parts == nil {
			continue
		}
		rank, _ := strconv.Atoi(parts[2])
		// A launcher's own options may start more ranks than the launch names.
		run.Ranks = max(run.Ranks, rank+1)
		if parts[1] == "started" {
			started[rank] = append(started[rank], process{rank, parts[3]})
		} else {
			reported[rank] = append(reported[rank], process{rank, parts[3]})
		}
	}

	r := &reading{Run: run, gaps: map[string][]int{}}
	for rank := range run.Ranks {
		if err := ctx.Err(); err != nil {
			return resourcemgr.Checked{}, err
		}
		r.readRank(rank, started[rank], reported[rank])
	}
	return r.verdict(), nil
}

func (r *reading) readRank(rank int, started, reported []process) {
	if len(started) == 0 {
		r.gap(rank, r.Tool+" did not start")
	}
	judge := judge{libraries: r.Checker.Libraries, sources: &r.Sources}
	isBlind := false
	for _, p := range started {
		text, _ := r.readFile("started", p)
		lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
		judge.program = lines[0]
		for _, reason := range lines[1:] {
			r.gap(rank, reason)
			isBlind = true
		}
	}

	ends := map[process]report{}
	for _, p := range reported {
		end := r.readReport(p, func(f finding) { r.findings.add(rank, judge.weigh(f)) })
		ends[p] = end
	}
	// UBSan leaves no sign of its end, and a program that was not built for a sanitizer leaves none at all.
	if r.Checker.Format == definitions.UBSanFormat || isBlind {
		return
	}
	for _, p := range started {
		switch end := ends[p]; {
		case end.finished || end.damaged:
		case end.complaint != "":
			r.gap(rank, r.Tool+" did not finish: "+end.complaint)
		default:
			r.gap(rank, r.Tool+" did not finish, as when a rank is killed or calls _exit, and so may have missed leaks")
		}
	}
	if r.Checker.Format == definitions.ValgrindFormat && hasUnfinishedChild(started, ends) {
		// A program from elsewhere may be a mere starter, such as timeout, so that the user's own went unchecked.
		if strings.HasPrefix(judge.program, r.Sources.Cwd+"/") {
			r.parents = append(r.parents, rank)
		} else {
			r.gap(rank, path.Base(judge.program)+" started another program, which "+r.Tool+" does not check")
		}
	}
}

// hasUnfinishedChild says whether a forked process left Valgrind before its end, as it does at an exec.
func hasUnfinishedChild(started []process, ends map[process]report) bool {
	for p, end := range ends {
		if !end.finished && !end.damaged && !slices.Contains(started, p) {
			return true
		}
	}
	return false
}

// readReport passes on the findings of one process.
func (r *reading) readReport(p process, found func(finding)) report {
	text, isWhole := r.readFile("report", p)
	parse := parseSanitizer
	if r.Checker.Format == definitions.ValgrindFormat {
		parse = parseValgrind
	}
	end, err := parse(text, found)
	if err != nil {
		r.gap(p.rank, "the report cannot be read: "+err.Error())
	}
	end.damaged = err != nil || !isWhole
	return end
}

// readFile returns a file's text. If that is not the whole file, it notes why.
func (r *reading) readFile(kind string, p process) (text []byte, isWhole bool) {
	text, err := readStart(filepath.Join(r.Folder, fmt.Sprintf("%s.%d.%s", kind, p.rank, p.pid)))
	if err != nil {
		r.gap(p.rank, "the report cannot be read: "+err.Error())
	}
	return text, err == nil
}

// readStart returns up to maxFile bytes of a plain file, and an error if there are more.
func readStart(name string) ([]byte, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file")
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFile))
	if err == nil && info.Size() > maxFile {
		err = fmt.Errorf("only its first %d MiB are taken", maxFile>>20)
	}
	return text, err
}

// gap notes why a rank was not checked to its end.
func (r *reading) gap(rank int, reason string) {
	reason = shorten(reason)
	if r.gaps[reason] == nil && len(r.reasons) >= maxGaps {
		reason = "not checked to the end, for further reasons"
	}
	if r.gaps[reason] == nil {
		r.reasons = append(r.reasons, reason)
	}
	r.gaps[reason] = append(r.gaps[reason], rank)
}

func (r *reading) verdict() resourcemgr.Checked {
	check := resourcemgr.Check{Tool: r.Tool}
	if r.CutShort != "" {
		check.Notes = append(check.Notes, r.CutShort)
	}
	for _, reason := range r.reasons {
		check.Notes = append(check.Notes, rankset.Of(r.gaps[reason]...).Ranks()+": "+reason)
	}

	var found []string
	if errs := r.findings.counts[severityError]; errs > 0 {
		found = append(found, count(errs, "error"))
	}
	if leaks := r.findings.counts[severityLeak]; leaks > 0 {
		found = append(found, count(leaks, "leak"))
	}
	switch {
	case len(found) > 0:
		check.State = resourcemgr.CheckErrors
		check.Summary = r.Tool + " found " + strings.Join(found, " and ")
	case len(check.Notes) > 0:
		check.State = resourcemgr.CheckIncomplete
		check.Summary = r.Tool + " did not check the whole run, so there may be errors"
	default:
		check.State = resourcemgr.CheckClean
		check.Summary = r.Tool + " found no error in " + count(r.Ranks, "rank")
	}

	messages, omitted := r.findings.messages()
	if omitted > 0 {
		check.Notes = append(check.Notes,
			fmt.Sprintf("the list leaves out %s, since it holds at most %d", count(omitted, "finding"), maxFindings))
	}
	if doubts := r.findings.counts[severityDoubt]; doubts > 0 {
		check.Notes = append(check.Notes, "not taken for leaks, since Fortran's main program need not free its "+
			"allocatables: "+count(doubts, "allocation")+" there")
	}
	if len(r.parents) > 0 {
		check.Notes = append(check.Notes,
			rankset.Of(r.parents...).Ranks()+": the program started another, which "+r.Tool+" does not check")
	}
	check.Notes = slices.Concat(check.Notes, r.Caveats)
	return resourcemgr.Checked{Check: check, Messages: messages}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
