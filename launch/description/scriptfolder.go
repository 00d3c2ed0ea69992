package description

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"slipway/definitions"
	"slipway/launch/internal/sourcemap"
)

// scriptCopies holds, in the home folder of a host, the copies of the folders that scripts were submitted from.
const scriptCopies = "slipway-scripts"

// StrandedScript returns the folder on this machine that has the files of the launch's script, if neither the launch
// nor the script says where on a host to run. Otherwise it returns "". origin is where the launch's local paths start.
func (d *Description) StrandedScript(origin string, scheduler *definitions.Definition) string {
	refusesCopy := d.Sync != nil && !d.Syncs() && !d.Isolates() && !d.Overwrites()
	if d.ScriptText == "" || d.ScriptFile() == "" || d.Cwd != "" || refusesCopy || (d.Sync != nil && d.Sync.From != "") {
		return ""
	}
	file := sourcemap.LocalPath(origin, d.ScriptFile())
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		return ""
	}
	// Rendering reports a script that cannot be read.
	script, _ := scheduler.ReadScript(d.ScriptText)
	if ImpliedBy(scheduler, script.Options).Cwd != "" {
		return ""
	}
	if filepath.IsLocal(d.ScriptFile()) {
		return origin
	}
	return filepath.Dir(file)
}

var unplain = regexp.MustCompile(`[^\w.-]+`)

// RunInCopyOf makes a script's launch sync a local folder, and run there. The copy has a place that no other folder's
// takes, and which is the same each time, so that a job finds what the last one has written.
func (d *Description) RunInCopyOf(folder, origin string) {
	var sync Sync
	if d.Sync != nil {
		sync = *d.Sync
	}
	sync.Copy = nil
	if folder != origin {
		sync.From = folder
		d.Imported = &Source{File: filepath.Base(d.Imported.File), Header: d.Imported.Header}
	}
	digest := sha256.Sum256([]byte(folder))
	d.Sync = &sync
	d.Cwd = fmt.Sprintf("%s/%s-%x", scriptCopies, unplain.ReplaceAllString(filepath.Base(folder), "_"), digest[:4])
}
