package filelock

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// localFlockOptions are those with which Lustre and NFS grant an flock without telling other machines.
var localFlockOptions = []string{"localflock", "nolock", "local_lock=flock", "local_lock=all"}

func hasLocalFlock(folder string) bool {
	mounts, _ := os.ReadFile("/proc/self/mounts")
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	return slices.ContainsFunc(mountOptions(string(mounts), folder), func(option string) bool {
		return slices.Contains(localFlockOptions, option)
	})
}

var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// mountOptions returns those of the file system that a folder is on, from text like that of /proc/self/mounts.
func mountOptions(mounts, folder string) []string {
	var deepest, options string
	for line := range strings.Lines(mounts) {
		fields := strings.Fields(line)
		if len(fields) < 4 {
			continue
		}
		point := strings.TrimSuffix(mountEscapes.Replace(fields[1]), "/") + "/"
		// Of two mounts on one folder, the later one shows.
		if strings.HasPrefix(folder+"/", point) && len(point) >= len(deepest) {
			deepest, options = point, fields[3]
		}
	}
	return strings.Split(options, ",")
}
