package prune

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/internal/inventory"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/jobscript"
)

// folderUse is a job's use of another job's folder.
type folderUse struct {
	// token is the folder's.
	token, reason string
	// writes is whether the job may have left files there.
	writes bool
}

// folderUses finds the folders of other jobs that a job has been pointed at.
func folderUses(r *records.Record) (uses []folderUse) {
	note := func(text, reason string, writes bool) {
		for _, match := range identity.FolderToken.FindAllStringSubmatch(text, -1) {
			use := folderUse{token: match[1], reason: fmt.Sprintf(reason, r.ID), writes: writes}
			if use.token != r.Token() && !slices.Contains(uses, use) {
				uses = append(uses, use)
			}
		}
	}
	if !r.State.Final() {
		note(string(r.Launch)+" "+r.Origin, "the live job %s names its folder", false)
	}
	note(r.Cwd, "job %s was told to run in its folder", true)
	for _, unit := range r.Units() {
		note(unit.Stdout+" "+unit.Stderr, "job %s was told to write in its folder", true)
	}
	return uses
}

// keeper says why a job's folder must not be deleted. Forget and Prune both go by it.
type keeper struct {
	// used holds, by a folder's token, the weightiest use that another job makes of it.
	used map[string]folderUse
	// schedulers holds the names of those definitions, whose own files in a job's folder start with their name.
	schedulers map[string]bool
}

func newKeeper(catalog *definitions.Catalog) *keeper {
	k := &keeper{used: map[string]folderUse{}, schedulers: map[string]bool{}}
	for _, entry := range catalog.List(definitions.Scheduler) {
		k.schedulers[entry.Name] = true
	}
	return k
}

func (k *keeper) note(uses []folderUse) {
	for _, use := range uses {
		if use.writes || !k.used[use.token].writes {
			k.used[use.token] = use
		}
	}
}

// forOthers says which other job needs an ended job's folder, given the reasons of Pruner.awaited.
func (k *keeper) forOthers(r *records.Record, awaited map[string]string) string {
	return cmp.Or(awaited[r.ID], k.used[r.Token()].reason)
}

// forContents says what in a job's folder, which may be absent, is not the job's own.
func (k *keeper) forContents(folder *inventory.Item) string {
	if folder == nil {
		return ""
	}
	if !folder.Folder {
		return "its folder has been replaced, as by a link"
	}
	if folder.Has(jobscript.Shared) {
		return fmt.Sprintf("another job has written in its folder, as the file %q there says", jobscript.Shared)
	}
	if name := folder.Foreign(k.schedulers); name != "" {
		return fmt.Sprintf("its folder holds %q, which Slipway did not put there", name)
	}
	return ""
}

// keeperOf returns a keeper that knows the uses of one job's folder.
func (p *Pruner) keeperOf(r *records.Record) (*keeper, error) {
	entries, err := p.parts.Records.Entries()
	if err != nil {
		return nil, err
	}
	// No job can name a folder that is not there yet, but the clocks of machines that share the records may differ.
	oldest := r.Submitted.Add(-24 * time.Hour)
	k := newKeeper(p.parts.Catalog)
	for _, entry := range entries {
		if entry.Submitted.After(oldest) {
			k.note(p.usesOf(entry))
		}
	}
	return k, nil
}

// knownUses is the folderUses of a job that can no longer change.
type knownUses struct {
	submitted time.Time
	uses      []folderUse
}

// usesOf returns a job's uses of other jobs' folders, or none if its record cannot be read.
func (p *Pruner) usesOf(entry store.Entry) []folderUse {
	if known, found := p.endedUses.Load(entry.ID); found && known.(knownUses).submitted.Equal(entry.Submitted) {
		return known.(knownUses).uses
	}
	r, err := p.parts.Records.Read(entry.ID)
	if err != nil {
		return nil
	}
	uses := folderUses(r)
	if !r.Some(records.MayChange) {
		p.endedUses.Store(r.ID, knownUses{submitted: r.Submitted, uses: uses})
	}
	return uses
}

// foldersWrittenBy returns the jobs in whose folders a job has run or written.
func (p *Pruner) foldersWrittenBy(writer *records.Record) (owners []*records.Record, err error) {
	tokens := map[string]bool{}
	for _, use := range folderUses(writer) {
		if use.writes {
			tokens[use.token] = true
		}
	}
	if len(tokens) == 0 {
		return nil, nil
	}
	entries, err := p.parts.Records.Entries()
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		r, err := p.parts.Records.Read(entry.ID)
		if err == nil && r.HasFolder() && tokens[r.Token()] {
			owners = append(owners, r)
		}
	}
	return owners, nil
}
