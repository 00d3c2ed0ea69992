package description

import (
	"encoding/json"
	"os"
	"path/filepath"

	"slipway/definitions/fault"
	"slipway/launch/internal/sourcemap"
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

// Source returns the folder on this machine that is copied. origin is where the launch's local paths start.
func (s *Sync) Source(origin string) string { return sourcemap.LocalPath(origin, s.From) }

// Syncs reports whether the launch copies files from this machine.
func (d *Description) Syncs() bool { return d.Sync != nil && (d.Sync.Copy == nil || *d.Sync.Copy) }

// Isolates reports whether the launch's job gets a copy of cwd for itself.
func (d *Description) Isolates() bool { return d.Sync != nil && d.Sync.Isolate }

// Overwrites reports whether the launch goes ahead in spite of a conflict.
func (d *Description) Overwrites() bool { return d.Sync != nil && d.Sync.Overwrite }

// CheckSync reports the mistakes in sync that depend on the manager and on this machine's files.
func (d *Description) CheckSync(site *resourcemgr.Site) (problems fault.Problems) {
	inHome := d.Cwd == "" && site.Config.Host != ""
	if !d.Syncs() {
		if inHome && d.Isolates() {
			problems.Add("cwd", "is required with sync.isolate, which would otherwise copy the home folder")
		}
		return problems
	}
	source := d.Sync.Source(site.Origin)
	info, err := os.Stat(source)
	if err != nil || !info.IsDir() {
		problems.Add("sync.from", "there is no folder %s on this machine", source)
	}
	if inHome {
		problems.Add("cwd", "is required with sync, which would otherwise fill the home folder; "+
			"give one such as %s, which starts there", filepath.Base(source))
	}
	if site.Config.Host == "" {
		problems = append(problems, d.checkOverlap(site, source)...)
	}
	return problems
}

// checkOverlap refuses to copy a folder of this machine into one within it. The folder itself is a fine cwd: there is
// then nothing to copy, so one launch serves on a laptop and on the login node.
func (d *Description) checkOverlap(site *resourcemgr.Site, source string) (problems fault.Problems) {
	// A variable that is not set is reported when the job is prepared.
	cwd, err := d.CwdOn(site).Expand(d.Getenv(site))
	if err == nil && holds(source, cwd) && !holds(cwd, source) {
		problems.Add("cwd", "lies within %s, which sync would copy into itself; "+
			"%s runs on this machine, so leave out cwd, or give that folder or one outside it", source, site.Config.Name)
	}
	return problems
}

// WithRemedies adds the ways out to the conflict of a sync or a build. It returns any other error as it is.
func (d *Description) WithRemedies(err error) error {
	if err == nil || fault.Of(err).Clash == nil {
		return err
	}
	// A launch that had no sync must not begin to copy files.
	written := Sync{Copy: new(false)}
	note := " (with sync.copy = false, since this launch copies nothing)"
	if d.Sync != nil {
		written, note = *d.Sync, ""
	}
	isolated, overwriting := written, written
	isolated.Isolate = true
	overwriting.Overwrite = true

	clash := *fault.Of(err).Clash
	if written.Isolate {
		clash.Remedies = []fault.Remedy{overwriting.remedy(fault.Overwrite)}
		return fault.Clashing(clash, "%w; give sync.overwrite to go ahead", err)
	}
	clash.Remedies = []fault.Remedy{isolated.remedy(fault.Isolate), overwriting.remedy(fault.Overwrite)}
	advice := "give sync.isolate to run in a copy of the folder, or sync.overwrite to go ahead" + note
	return fault.Clashing(clash, "%w", err).Advise(fault.IsolateOrOverwrite, advice)
}

func (s *Sync) remedy(name string) fault.Remedy {
	encoded, _ := json.Marshal(s) // It has only texts and booleans.
	return fault.Remedy{Name: name, Sync: encoded}
}

// HoldsHome reports whether a folder on this machine is the user's home folder, or lies above it.
func HoldsHome(folder string) bool {
	home, err := os.UserHomeDir()
	return err == nil && holds(folder, home)
}

// holds reports whether a path on this machine is a folder, or lies within it, through whatever links.
// The path need not exist yet.
func holds(folder, path string) bool {
	outer, err := os.Stat(folder)
	if err != nil {
		return false
	}
	for ; ; path = filepath.Dir(path) {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(outer, info) {
			return true
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}
