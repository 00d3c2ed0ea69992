package launch

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
)

// Sync is a local folder to copy to the launch's, and what to do if that folder is not free to be changed.
type Sync struct {
	From      string   `json:"from,omitempty" jsonschema:"By default the project, or the folder that Slipway was started in."`
	Exclude   []string `json:"exclude,omitempty" jsonschema:"Patterns as in .gitignore, which they overrule: !name brings back what git ignores."`
	Isolate   bool     `json:"isolate,omitempty" jsonschema:"Sync, build and run in a new copy of cwd, beside it, so that no other job's files change."`
	Overwrite bool     `json:"overwrite,omitempty" jsonschema:"Go ahead where the sync or the build would be a conflict: replace files that changed on both sides, and what waiting jobs will run."`
	Copy      *bool    `json:"copy,omitempty" jsonschema:"With false, nothing is copied from this machine, and isolate or overwrite apply to the build alone."`
}

func (s *Sync) source(origin string) string { return localPath(origin, s.From) }

func (d *Description) syncs() bool      { return d.Sync != nil && (d.Sync.Copy == nil || *d.Sync.Copy) }
func (d *Description) isolates() bool   { return d.Sync != nil && d.Sync.Isolate }
func (d *Description) overwrites() bool { return d.Sync != nil && d.Sync.Overwrite }

// ledgersOf returns the folder on the host in which account is kept of syncs, fetches and builds.
func ledgersOf(site *resourcemgr.Site) string { return path.Join(site.Directory.Text(), "sync") }

func (d *Description) checkSync(site *resourcemgr.Site) (problems fault.Problems) {
	inHome := d.Cwd == "" && site.Config.Host != ""
	if !d.syncs() {
		if inHome && d.isolates() {
			problems.Add("cwd", "is required with sync.isolate, which would otherwise copy the home folder")
		}
		return problems
	}
	source := d.Sync.source(site.Origin)
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		problems.Add("sync.from", "there is no folder %s on this machine", source)
	}
	if inHome {
		problems.Add("cwd", "is required with sync, which would otherwise fill the home folder; "+
			"give one such as %s, which starts there", filepath.Base(source))
	}
	return problems
}

// withRemedies adds the ways out to the conflict of a sync or a build. It returns any other error as it is.
func (d *Description) withRemedies(err error) error {
	if err == nil || fault.Of(err).Clash == nil {
		return err
	}
	// A launch that had no sync must not begin to copy files.
	written, note := Sync{Copy: new(false)}, " (with sync.copy = false, since this launch copies nothing)"
	if d.Sync != nil {
		written, note = *d.Sync, ""
	}
	remedy := func(name string, changed Sync) fault.Remedy {
		encoded, _ := json.Marshal(changed) // only texts and booleans
		return fault.Remedy{Name: name, Sync: encoded}
	}
	isolated, overwriting := written, written
	isolated.Isolate, overwriting.Overwrite = true, true
	clash := *fault.Of(err).Clash
	if written.Isolate {
		clash.Remedies = []fault.Remedy{remedy(fault.Overwrite, overwriting)}
		return fault.Clashing(clash, "%w; give sync.overwrite to go ahead", err)
	}
	clash.Remedies = []fault.Remedy{remedy(fault.Isolate, isolated), remedy(fault.Overwrite, overwriting)}
	return fault.Clashing(clash, "%w", err).
		Advise(fault.IsolateOrOverwrite, "give sync.isolate to run in a copy of the folder, or sync.overwrite to go ahead"+note)
}
