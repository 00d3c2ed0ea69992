package resourcemgr

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/inventory"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Pruning says what to prune.
type Pruning struct {
	Manager    string `json:"manager,omitempty" jsonschema:"By default all, with a login to each."`
	OlderThan  Age    `json:"olderThan,omitempty" jsonschema:"How long ago a job must have ended, such as 12h or 7d: 30d by default, and 0s for all."`
	Unrecorded bool   `json:"unrecorded,omitempty" jsonschema:"Also the folders of ended jobs that have no record here, such as those of another machine."`
	DryRun     bool   `json:"dryRun,omitempty" jsonschema:"Delete nothing, and say what would go."`
}

// Age is a duration that may also count days, as the user wrote it.
type Age string

// Decode refuses a bare number, which has no unit, and an M, which may be meant for months.
func (a *Age) Decode(written any) error {
	*a = Age(fmt.Sprint(written))
	if strings.Contains(string(*a), "M") {
		return fmt.Errorf(`the M of %.40q could be months or minutes; write days, as in "180d", or a small m`, *a)
	}
	if _, ok := a.duration(); !ok {
		return document.Mismatch(`an age with its unit, such as "12h" or "30d"`, written)
	}
	return nil
}

var daysAndRest = regexp.MustCompile(`^(?:(\d{1,4})d)?(\d.*[a-z])?$`)

func (a Age) duration() (_ time.Duration, ok bool) {
	parts := daysAndRest.FindStringSubmatch(document.Squeeze(string(a)))
	if parts == nil || parts[0] == "" {
		return 0, false
	}
	days, _ := strconv.Atoi(parts[1])
	age, err := time.ParseDuration(fmt.Sprintf("%dh%s", 24*days, parts[2]))
	return age, err == nil
}

// Pruned is what came of pruning.
type Pruned struct {
	Removed  []Prunable `json:"removed" jsonschema:"With dryRun, what would be."`
	Kept     []Prunable `json:"kept"`
	Younger  int        `json:"younger" jsonschema:"How many more jobs were kept for their age alone."`
	Warnings []string   `json:"warnings,omitempty" jsonschema:"What could not be looked into, or deleted."`
}

// Prunable is something that pruning has considered.
type Prunable struct {
	Kind    string `json:"kind" jsonschema:"job, folder (of a job with no record here), relay, files (a definition's), leftover, or other (not Slipway's)."`
	ID      string `json:"id,omitempty" jsonschema:"The job's."`
	Manager string `json:"manager,omitempty"`
	Path    string `json:"path,omitempty" jsonschema:"On the manager's host."`
	Reason  string `json:"reason,omitempty" jsonschema:"Why it was kept."`

	Advice *fault.Advice `json:"advice,omitempty" jsonschema:"Set if the reason ends with a next step."`
}

// sharedAge is the least time for which something must have lain unused if no record here says
// who uses it. Linux notes the reading of a file only once a day.
const sharedAge = 48 * time.Hour

// pruner is one run of Prune.
type pruner struct {
	*Service
	Pruning
	age    time.Duration
	result Pruned
	// byToken holds all records, and unreadable the ids of the others.
	byToken    map[string]*record
	unreadable map[string]bool
	keeper     *keeper
	// uses holds, by a job's id, its uses of other jobs' folders.
	uses map[string][]folderUse
	// fileNames holds the names of all definitions' files, and versions the folders of their present contents.
	fileNames, versions map[string]bool
}

// Prune forgets old jobs, and deletes what else has piled up. In doubt it keeps a thing, and says why.
func (s *Service) Prune(ctx context.Context, pruning Pruning, progress func(string)) (Pruned, error) {
	s.follow()
	p := &pruner{Service: s, Pruning: pruning, result: Pruned{Removed: []Prunable{}, Kept: []Prunable{}}}
	p.age, _ = cmp.Or(pruning.OlderThan, "30d").duration()
	p.readDefinitions()
	s.catchUp(ctx, slices.DeleteFunc(s.jobs.liveRecords(""), func(r *record) bool { return !p.covers(r.Manager) })...)
	records, err := p.readRecords()
	if err != nil {
		return p.result, err
	}
	managers := slices.DeleteFunc(managerNames(s.configFiles()), func(name string) bool { return !p.covers(name) })
	if len(managers)+len(records) == 0 {
		// The jobs of a manager that was removed can still be named by it.
		_, _, err := s.Config(p.Pruning.Manager)
		return p.result, err
	}
	for _, group := range p.choose(records) {
		progress("pruning the jobs of " + group[0].Manager)
		p.pruneJobs(ctx, group)
	}
	done := map[string]bool{}
	for _, name := range managers {
		progress("pruning the directory of " + name)
		c, err := s.use(ctx, name)
		if err == nil && !done[c.config.Host+":"+c.directory] {
			done[c.config.Host+":"+c.directory], err = true, p.pruneDirectory(ctx, c)
		}
		// Windows has no local jobs.
		if err != nil && !fault.Is(err, fault.Unsupported) {
			p.warn("the directory of the manager %s was not pruned: %v", name, err)
		}
	}
	if p.Pruning.Manager == "" {
		var leftovers []disposal
		for _, name := range s.store.Leftovers(time.Now().Add(-max(p.age, sharedAge))) {
			leftovers = append(leftovers, disposal{Prunable{Kind: "leftover", Path: name}, func() error { return os.RemoveAll(name) }})
		}
		p.dispose(ctx, leftovers)
	}
	return p.result, ctx.Err()
}

func (p *pruner) covers(manager string) bool {
	return p.Pruning.Manager == "" || strings.EqualFold(p.Pruning.Manager, manager)
}

func (p *pruner) warn(format string, args ...any) {
	p.result.Warnings = append(p.result.Warnings, fmt.Sprintf(format, args...))
}

// readDefinitions takes all kinds, since a tool's files are copied to a host when its choices are asked for.
func (p *pruner) readDefinitions() {
	p.keeper, p.fileNames, p.versions = newKeeper(p.Catalog), map[string]bool{}, map[string]bool{}
	for _, entry := range p.Catalog.List("") {
		if definition, err := p.Catalog.Load(entry.Name); err == nil {
			p.versions[filesFolder(definition)] = true
			for name := range definition.FileContents() {
				p.fileNames[name] = true
			}
		}
	}
}

// readRecords takes note of all records, and returns those of the managers in question, oldest first.
func (p *pruner) readRecords() (covered []*record, err error) {
	entries, err := p.entries()
	p.byToken, p.unreadable, p.uses = map[string]*record{}, map[string]bool{}, map[string][]folderUse{}
	for _, entry := range slices.Backward(entries) {
		r, err := p.jobs.read(entry.ID)
		if err != nil {
			if !fault.Is(err, fault.NotFound) {
				p.unreadable[entry.ID] = true
				unread := Prunable{Kind: "job", ID: entry.ID, Reason: err.Error(), Advice: fault.Of(err).Advice()}
				p.result.Kept = append(p.result.Kept, unread)
			}
			continue
		}
		p.uses[r.ID] = r.folderUses()
		p.keeper.note(p.uses[r.ID])
		if p.byToken[tokenOf(r.Folder)] = r.light(); p.covers(r.Manager) {
			covered = append(covered, p.byToken[tokenOf(r.Folder)])
		}
	}
	return covered, err
}

// guarding says why a job must stay whose record is all that keeps another's folder.
func (p *pruner) guarding(r *record) string {
	for _, use := range p.uses[r.ID] {
		if other := p.byToken[use.token]; other != nil {
			return fmt.Sprintf("its files are in the folder of job %s", other.ID)
		}
	}
	return ""
}

func (r *record) prunable(reason string) Prunable {
	return Prunable{Kind: "job", ID: r.ID, Manager: r.Manager, Path: r.Directory, Reason: reason}
}

// choose returns the jobs whose records allow them to go, in groups whose folders are side by side.
func (p *pruner) choose(records []*record) (groups [][]*record) {
	awaited, places := p.awaited(), map[string]int{}
	for _, r := range records {
		var reason string
		var advice *fault.Advice
		switch since := cmp.Or(r.Ended, r.Submitted); {
		case p.age > 0 && time.Since(since) < p.age:
			p.result.Younger++
			continue
		case !r.State.Final() && p.view(r).Stale:
			reason = fmt.Sprintf("it was %s when it was last confirmed", r.State)
		case !r.State.Final():
			reason = fmt.Sprintf("it is %s", r.State)
		case r.some(func(u *lifecycle.Unit) bool { return u.State == lifecycle.Lost }):
			advice = &fault.Advice{Step: fault.ForgetLost, Cause: "it is lost, so it is not known to have ended"}
			reason = advice.Cause + "; job/forget deletes it"
		case p.terminal(r) != nil:
			reason = "its terminal is still open"
		default:
			reason = cmp.Or(p.keeper.forOthers(r, awaited), p.guarding(r))
		}
		if reason != "" {
			kept := r.prunable(reason)
			kept.Advice = advice
			p.result.Kept = append(p.result.Kept, kept)
			continue
		}
		place := fmt.Sprintf("%q", []string{r.Manager, r.Host, string(r.root())})
		if _, known := places[place]; !known {
			places[place], groups = len(groups), append(groups, nil)
		}
		groups[places[place]] = append(groups[places[place]], r)
	}
	return groups
}

// pruneJobs forgets one group of jobs, except those against which their host has something.
func (p *pruner) pruneJobs(ctx context.Context, group []*record) {
	c, objection, err := p.inspect(ctx, group)
	if err != nil {
		p.warn("jobs of the manager %s were not pruned: %v", group[0].Manager, err)
		objection = func(*record) string { return "its folder could not be looked into" }
	}
	// Jobs are submitted meanwhile, and may depend on these.
	for part := range slices.Chunk(group, 64) {
		var disposals []disposal
		awaited := p.awaited()
		for _, r := range part {
			disposals = append(disposals, disposal{r.prunable(cmp.Or(objection(r), awaited[r.ID])), func() (err error) {
				if r.hasFolder() {
					err = c.host.Remove(ctx, r.Directory)
				}
				if err == nil {
					err = p.erase(r, false)
				}
				return err
			}})
		}
		p.dispose(ctx, disposals)
	}
}

// inspect looks at a group's folders, and asks the scheduler about the jobs that have only just ended.
func (p *pruner) inspect(ctx context.Context, group []*record) (c *session, objection func(*record) string, err error) {
	first := group[0]
	if !first.hasFolder() {
		return nil, func(*record) string { return "" }, nil
	}
	answer := newReports()
	c, err = p.hostOf(ctx, first, onRequest)
	if lingering := slices.DeleteFunc(slices.Clone(group), func(r *record) bool { return !r.lingers() }); err == nil && len(lingering) > 0 {
		answer, err = c.reportsOn(ctx, definitions.Status, lingering)
	} else if first.Host == "" && fault.Is(err, fault.NotFound) {
		c, err = p.use(ctx, Local)
	}
	if err != nil {
		return nil, nil, err
	}
	found, err := inventory.Take(ctx, c.host, path.Dir(path.Dir(first.Directory)), sharedAge)
	return c, func(r *record) string {
		if answer.about(r).live() {
			return "the scheduler is still clearing up after it"
		}
		return p.keeper.forContents(found[jobscript.Jobs][r.Folder])
	}, err
}

// disposal is something that is removed unless it has a Reason.
type disposal struct {
	Prunable
	remove func() error
}

func (p *pruner) dispose(ctx context.Context, all []disposal) {
	var work errgroup.Group
	work.SetLimit(8)
	failures := make([]error, len(all))
	for i, d := range all {
		if d.Reason != "" || p.DryRun {
			continue
		}
		work.Go(func() error {
			// The request may have been cancelled while this waited for its turn.
			failures[i] = ctx.Err()
			if failures[i] == nil {
				failures[i] = d.remove()
			}
			return nil
		})
	}
	_ = work.Wait()
	for i, d := range all {
		// Another process may be pruning too.
		if d.Reason == "" && failures[i] != nil && !fault.Is(failures[i], fault.NotFound) {
			d.Reason = "it could not be deleted"
			p.warn("%s was not deleted: %v", cmp.Or(d.Path, d.ID), failures[i])
		}
		if d.Reason == "" {
			p.result.Removed = append(p.result.Removed, d.Prunable)
		} else {
			p.result.Kept = append(p.result.Kept, d.Prunable)
		}
	}
}
