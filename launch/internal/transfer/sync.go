package transfer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"slipway/definitions/fault"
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
	// Folder is absolute, and is made if need be. Ledgers is the private folder in which account is kept.
	Folder, Ledgers string
	// Seed is the folder that Folder was made as a copy of, if any.
	Seed string
	// Overwrite gives up the host's version of a file that has changed on both sides.
	Overwrite bool
	// Approve may be nil. Before anything is copied, it can refuse the changes to files that the host already has.
	Approve func(altered []string) error
}

// place holds the names on the host that belong to one source and one destination.
type place struct{ to, ledger, seedLedger, stages string }

// Sync copies what has changed in a source since the last sync or fetch. What has changed only on
// the host stays. It removes only what this source put there, and only if that is unchanged.
func Sync(ctx context.Context, run Shell, source Source, target Target, progress Progress) (Summary, error) {
	summary, err := synchronize(ctx, run, source, target, progress)
	if err != nil {
		return Summary{}, fmt.Errorf("cannot sync %s to %s: %w", source.From, target.Folder, err)
	}
	return summary, nil
}

func synchronize(ctx context.Context, run Shell, source Source, target Target, progress Progress) (Summary, error) {
	to := path.Clean(target.Folder)
	if !path.IsAbs(to) || !path.IsAbs(target.Ledgers) {
		return Summary{}, fault.New(fault.Invalid, "folders on the host must be absolute")
	}
	root, info, err := resolve(source.From)
	if err != nil {
		return Summary{}, err
	}
	key := pairing(root, to)
	unlock, err := lock(ctx, key)
	if err != nil {
		return Summary{}, err
	}
	defer unlock()

	at := place{to: to, ledger: path.Join(target.Ledgers, key), stages: stagePrefix + key + "."}
	if target.Seed != "" {
		at.seedLedger = path.Join(target.Ledgers, pairing(root, path.Clean(target.Seed)))
	}
	files := &tree{root: root, omitted: map[string]bool{}, rules: map[string]rules{}}
	host, err := survey(ctx, run, at, files, source.Exclude)
	if err != nil || host.statuses["."].is(info, host.hostname) {
		return Summary{}, err
	}
	if err := separate(files, info, host, target.Seed); err != nil {
		return Summary{}, err
	}
	if err := host.inspect(ctx, run, at, files); err != nil {
		return Summary{}, err
	}
	p, err := newPlan(ctx, files, host)
	if err != nil {
		return Summary{}, err
	}
	if err := target.permit(p); err != nil {
		return Summary{}, err
	}
	var summary Summary
	if !p.idle() {
		summary, err = install(ctx, run, at, p, progress)
		if err != nil {
			return Summary{}, err
		}
	}
	warnings := warn(nil, "sync overwrote the host's own version of", p.disputed)
	warnings = warn(warnings, "sync kept what changed only on the host; fetch it, or remove it there", p.newerThere)
	warnings = warn(warnings, "sync kept what was removed here but changed on the host", p.removedHere)
	warnings = warn(warnings, "sync left out what was fetched and then removed on the host; touch it to send it", p.removedThere)
	summary.Warnings = warn(warnings, "sync left out what is not a file, folder or link", files.special)
	return summary, nil
}

// permit returns one error for all that stands in the way of a plan, since one remedy goes past all of it.
func (t *Target) permit(p *plan) error {
	var refusal error
	if t.Approve != nil && len(p.altered) > 0 {
		refusal = t.Approve(p.altered)
	}
	if t.Overwrite || len(p.disputed) == 0 {
		return refusal
	}
	clash := fault.Clash{Files: p.disputed}
	message := "the host has its own version of " + List(p.disputed) + ", which would be lost"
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

func resolve(from string) (root string, info fs.FileInfo, err error) {
	if root, err = filepath.Abs(from); err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err == nil {
		info, err = os.Stat(root)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.New(fault.NotFound, "there is no such folder on this machine")
	} else if err == nil && !info.IsDir() {
		err = fault.New(fault.Invalid, "the source must be a folder")
	}
	return root, info, err
}

// pairing names a source folder on this machine together with a destination.
func pairing(root, to string) string {
	hostname, _ := os.Hostname()
	machine, _ := os.ReadFile("/etc/machine-id")
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", hostname, machine, root, to))
	return fmt.Sprintf("%x", sum[:12])
}

// lock makes syncs of one pairing take turns. They all start on this machine, where
// a lock ends with its process; one on the host would outlive a dropped link.
// Without it, a sync that overlaps another may fail, but harms nothing.
func lock(ctx context.Context, key string) (unlock func(), err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	folder := filepath.Join(cache, "slipway", "sync")
	_ = os.MkdirAll(folder, 0o700)
	file := flock.New(filepath.Join(folder, key))
	_, _ = file.TryLockContext(ctx, 10*time.Millisecond)
	return func() { _ = file.Close() }, ctx.Err()
}

// separate keeps a destination inside the source from being copied into itself,
// and a source inside the destination from being written to.
func separate(files *tree, root fs.FileInfo, host *destination, seed string) error {
	inner := ""
	for _, e := range files.entries {
		if e.kind != kindFolder {
			continue
		}
		if host.status(e.name).is(root, host.hostname) {
			return fault.New(fault.Conflict, "the copy of %q would land on the source itself; choose another destination", e.name)
		}
		if host.statuses["."].is(e.info, host.hostname) {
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
