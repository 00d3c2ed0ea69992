package query

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/lifecycle"
	"slipway/resourcemgr/usage"
)

// Page says which part of a long list to return.
type Page struct {
	Limit  int    `json:"limit,omitempty" jsonschema:"The most items to return: 500 by default, and 10,000 at most."`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next of the previous page."`
}

func (p Page) size() (int, error) {
	switch {
	case p.Limit < 0 || p.Limit > 10_000:
		return 0, fault.At("limit", "must be from 1 to 10000")
	case p.Limit == 0:
		return 500, nil
	}
	return p.Limit, nil
}

var errCursor = fault.At("cursor", "must be the next of an earlier page")

// Filter says which jobs to list.
type Filter struct {
	Manager     string          `json:"manager,omitempty"`
	State       lifecycle.State `json:"state,omitempty"`
	Live        bool            `json:"live,omitempty" jsonschema:"Only the jobs that are not final."`
	Name        string          `json:"name,omitempty" jsonschema:"Text that the job's name must hold."`
	Profiled    bool            `json:"profiled,omitempty" jsonschema:"Only the jobs that run under a profiler."`
	Allocations bool            `json:"allocations,omitempty" jsonschema:"Only the allocations."`
	Within      string          `json:"within,omitempty" jsonschema:"Only the jobs in the allocation with this id."`
	Offline     bool            `json:"offline,omitempty" jsonschema:"Start no manager, and so log in nowhere. The live jobs of those that are not running show as stale."`
	Page
}

func (f *Filter) hasManagerOf(r *records.Record) bool {
	return f.Manager == "" || strings.EqualFold(f.Manager, r.Manager)
}

func (f *Filter) matches(r *records.Record) bool {
	return f.hasManagerOf(r) &&
		(f.State == "" || f.State == r.State) &&
		(!f.Live || !r.State.Final()) &&
		(!f.Profiled || r.Profiler != "") &&
		(!f.Allocations || r.Allocation != nil) &&
		(f.Within == "" || f.Within == r.AllocationID()) &&
		strings.Contains(r.Name, f.Name)
}

// Listing is one page of jobs, newest first.
type Listing struct {
	Jobs     []records.Job `json:"jobs"`
	Next     string        `json:"next,omitempty" jsonschema:"The cursor of the next page, if there is one."`
	Warnings []string      `json:"warnings,omitempty" jsonschema:"One for each record that cannot be read."`
}

// List returns a page of jobs.
func (j *Jobs) List(ctx context.Context, filter Filter) (Listing, error) {
	listing := Listing{Jobs: []records.Job{}}
	limit, err := filter.size()
	if err != nil {
		return listing, err
	}
	entries, err := j.entriesFrom(filter.Cursor)
	if err != nil {
		return listing, err
	}
	j.records.Follow()
	if !filter.Offline {
		live := slices.DeleteFunc(j.records.Live(""), func(r *records.Record) bool { return !filter.hasManagerOf(r) })
		if err := j.monitors.CatchUp(ctx, live...); err != nil {
			return listing, err
		}
	}
	onlyLive := filter.Live || (filter.State != "" && !filter.State.Final())
	for _, entry := range entries {
		if onlyLive && !entry.Live {
			continue
		}
		switch r, err := j.records.Refresh(entry.ID); {
		case fault.Is(err, fault.NotFound):
			// The job has just been forgotten.
		case err != nil:
			listing.Warnings = append(listing.Warnings, err.Error())
		case !filter.matches(r):
		case len(listing.Jobs) == limit:
			listing.Next = fmt.Sprintf("%d.%s", entry.Submitted.UnixMicro(), entry.ID)
			return listing, nil
		default:
			listing.Jobs = append(listing.Jobs, j.View(r))
		}
	}
	return listing, ctx.Err()
}

// entriesFrom returns the index from the job that a cursor names, by its time of submission and its id.
func (j *Jobs) entriesFrom(cursor string) ([]store.Entry, error) {
	entries, err := j.records.Entries()
	if err != nil || cursor == "" {
		return entries, err
	}
	digits, id, _ := strings.Cut(cursor, ".")
	micros, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return nil, errCursor
	}
	from := store.Entry{ID: id, Submitted: time.UnixMicro(micros)}
	return slices.DeleteFunc(entries, func(entry store.Entry) bool {
		return entry.Submitted.IsZero() || store.Compare(entry, from) < 0
	}), nil
}

// TaskListing is one page of an array's tasks, in order.
type TaskListing struct {
	Tasks []TaskStatus `json:"tasks"`
	Next  string       `json:"next,omitempty" jsonschema:"The cursor of the next page, if there is one."`
}

// TaskStatus is one task of an array.
type TaskStatus struct {
	Task int `json:"task"`
	lifecycle.Status
	Usage *usage.Usage `json:"usage,omitempty" jsonschema:"As that of a job."`
}

// Tasks returns a page of an array's tasks, or of those in one state.
func (j *Jobs) Tasks(ctx context.Context, id string, state lifecycle.State, page Page) (TaskListing, error) {
	listing := TaskListing{Tasks: []TaskStatus{}}
	limit, err := page.size()
	if err != nil {
		return listing, err
	}
	from, err := strconv.Atoi("0" + page.Cursor)
	if err != nil {
		return listing, errCursor
	}
	r, err := j.Current(ctx, id)
	if err != nil {
		return listing, err
	}
	for task, unit := range r.Tasks.From(from) {
		if state != "" && unit.State != state {
			continue
		}
		if len(listing.Tasks) == limit {
			listing.Next = strconv.Itoa(task)
			break
		}
		job := j.qualify(r, r.TaskJob(task, unit))
		listing.Tasks = append(listing.Tasks, TaskStatus{Task: task, Status: job.Status, Usage: job.Usage})
	}
	return listing, nil
}
