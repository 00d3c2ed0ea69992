package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/activity"
)

// Source is a local folder, and what to leave out of it beside what git ignores.
type Source struct {
	From string
	// Exclude holds patterns as in .gitignore. They overrule those files, so
	// "!name" brings back what git ignores.
	Exclude []string
}

// Summary is what a sync did. Folders are not counted.
type Summary struct {
	Files    int
	Bytes    int64
	Removed  int
	Warnings []string
}

// stagePrefix starts the name of the folder in which files wait until all have arrived.
const stagePrefix = ".slipway-sync."

// Target is a folder on the host to copy to.
type Target struct {
	// Folder is absolute, and is made if need be. Manifests is the private folder that holds the manifests.
	Folder, Manifests string
	// Seed is the folder that Folder was made as a copy of, if any.
	Seed string
	// Overwrite gives up the host's version of a file that has changed on both sides.
	Overwrite bool
	// Approve may be nil. Before anything is copied, it can refuse the changes to files that the host already has.
	Approve func(altered []string) error
}

// hostPaths holds the names on the host that belong to one source and one destination.
type hostPaths struct {
	to, manifest string
	// seedManifest is the manifest of Target.Seed, or is empty.
	seedManifest string
	// stagePrefix starts the names of this pair's staging folders.
	stagePrefix string
}

// Sync copies what has changed in a source since the last sync or fetch. What has changed only on
// the host stays. It removes only what this source put there, and only if that is unchanged.
func Sync(ctx context.Context, run Shell, source Source, target Target, progress activity.Progress) (Summary, error) {
	summary, err := synchronize(ctx, run, source, target, progress)
	if err != nil {
		return Summary{}, fmt.Errorf("cannot sync %s to %s: %w", source.From, target.Folder, err)
	}
	return summary, nil
}

func synchronize(ctx context.Context, run Shell, source Source, target Target, progress activity.Progress) (Summary, error) {
	to := path.Clean(target.Folder)
	if !path.IsAbs(to) || !path.IsAbs(target.Manifests) {
		return Summary{}, fault.New(fault.Invalid, "folders on the host must be absolute")
	}
	root, info, err := resolveSource(source.From)
	if err != nil {
		return Summary{}, err
	}
	key := pairKey(root, to)
	unlock, err := lock(ctx, key, "a sync to "+to, progress)
	if err != nil {
		return Summary{}, err
	}
	defer unlock()

	at := hostPaths{to: to, manifest: path.Join(target.Manifests, key), stagePrefix: stagePrefix + key + "."}
	if target.Seed != "" {
		at.seedManifest = path.Join(target.Manifests, pairKey(root, path.Clean(target.Seed)))
	}
	files := &tree{root: root, omitted: map[string]bool{}, rules: map[string]rules{}}
	host, err := scan(ctx, run, at, files, source.Exclude)
	if err != nil {
		return Summary{}, err
	}
	if host.statuses["."].isSameFile(info, host.hostname) {
		// The destination is the source itself.
		return Summary{}, nil
	}
	if err := excludeOverlap(files, info, host, target.Seed); err != nil {
		return Summary{}, err
	}
	if err := host.inspect(ctx, run, at, files); err != nil {
		return Summary{}, err
	}
	p, err := newPlan(ctx, files, host)
	if err != nil {
		return Summary{}, err
	}
	if err := target.checkPlan(p); err != nil {
		return Summary{}, err
	}
	var summary Summary
	if !p.isEmpty() {
		summary, err = install(ctx, run, at, p, progress)
		if err != nil {
			return Summary{}, err
		}
	}
	summary.Warnings = p.warnings()
	return summary, nil
}

// warnings tells the user of the files that the sync has overwritten, kept or left out.
func (p *plan) warnings() []string {
	warnings := warn(nil, "sync overwrote the host's own version of", p.conflicts)
	warnings = warn(warnings, "sync kept what changed only on the host; fetch it, or remove it there", p.newerThere)
	warnings = warn(warnings, "sync kept what was removed here but changed on the host", p.removedHere)
	warnings = warn(warnings, "sync left out what was fetched and then removed on the host; touch it to send it",
		p.removedThere)
	return warn(warnings, "sync left out what is not a file, folder or link", p.source.special)
}

// checkPlan asks Approve, and looks for conflicts. It reports both in one error, since one remedy overrides both.
func (t *Target) checkPlan(p *plan) error {
	var refusal error
	if t.Approve != nil && len(p.altered) > 0 {
		refusal = t.Approve(p.altered)
	}
	if t.Overwrite || len(p.conflicts) == 0 {
		return refusal
	}
	clash := fault.Clash{Files: p.conflicts}
	message := "the host has its own version of " + List(p.conflicts) + ", which would be lost"
	if refusal == nil {
		return fault.Clashing(clash, "%s", message)
	}
	other := fault.Of(refusal).Clash
	if other == nil {
		return refusal
	}
	clash.Jobs = other.Jobs
	return fault.Clashing(clash, "%s, and %v", message, refusal)
}

// resolveSource returns the real path of the source folder.
func resolveSource(from string) (root string, info fs.FileInfo, err error) {
	root, err = filepath.Abs(from)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err == nil {
		info, err = os.Stat(root)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil, fault.New(fault.NotFound, "there is no such folder on this machine")
	case err != nil:
		return "", nil, err
	case !info.IsDir():
		return "", nil, fault.New(fault.Invalid, "the source must be a folder")
	}
	return root, info, nil
}

// excludeOverlap keeps a destination inside the source from being copied into itself,
// and a source inside the destination from being written to.
func excludeOverlap(files *tree, root fs.FileInfo, host *destination, seed string) error {
	inner := ""
	for _, e := range files.entries {
		if e.kind != kindFolder {
			continue
		}
		if host.status(e.name).isSameFile(root, host.hostname) {
			return fault.New(fault.Conflict,
				"the copy of %q would land on the source itself; choose another destination", e.name)
		}
		if host.statuses["."].isSameFile(e.info, host.hostname) {
			inner = e.name
		}
	}
	if inner == "" {
		return nil
	}
	files.omit(inner)
	// The destination's clones lie beside it, and are no more a part of the source than it is.
	original := inner
	if seed != "" {
		original = path.Join(parent(inner), filepath.Base(realPath(seed)))
	}
	for _, e := range slices.Clone(files.entries) {
		suffix, related := strings.CutPrefix(e.name, original)
		if related && e.kind == kindFolder && (suffix == "" || cloneSuffix.MatchString(suffix)) {
			files.omit(e.name)
		}
	}
	return nil
}
