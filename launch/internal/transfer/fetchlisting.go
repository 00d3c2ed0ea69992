package transfer

import (
	"bufio"
	"path"
	"strings"

	"slipway/definitions/fault"
)

// request is a path or pattern, and the folder on the host from which its
// matches take their local names.
type request struct{ asked, folder, pattern string }

// newRequest lets what is inside from keep its path. Anything else is named
// from its last part, or from the first that is a pattern.
func newRequest(from, asked string) request {
	name := path.Clean(asked)
	if name == from {
		name = "."
	}
	name = strings.TrimPrefix(name, strings.TrimSuffix(from, "/")+"/")
	if name == "." || isInside(name) {
		return request{asked, from, name}
	}
	if !path.IsAbs(name) {
		name = from + "/" + name
	}
	if strings.HasSuffix(name, "/..") || name == "/" {
		return request{asked, name, "."}
	}
	start := 0
	if !path.IsAbs(asked) {
		start = len(from)
	}
	fixed := len(name)
	if wild := strings.IndexAny(name[start:], "*?["); wild >= 0 {
		fixed = start + wild
	}
	cut := strings.LastIndexByte(name[:fixed], '/') + 1
	return request{asked, name[:cut], name[cut:]}
}

// listed is a path in the host's listing.
type listed struct {
	status
	// folder is the folder of its request, and hostPath its own absolute path.
	folder, hostPath string
}

// readListing reads what fetch.sh prints before its archives: the host's name, and each request's manifest and matches.
func (d *download) readListing(input *bufio.Reader, from string, requests []request) error {
	hostname, err := input.ReadString(0)
	if err != nil {
		return err
	}
	d.hostname = strings.TrimRight(hostname, "\n\x00")
	var missing []string
	for _, r := range requests {
		records, err := input.ReadString(0)
		if err != nil {
			return err
		}
		if _, known := d.manifests[r.folder]; !known {
			d.manifests[r.folder] = parseManifest(strings.TrimSuffix(records, "\x00"))
		}
		section, err := input.ReadString(0)
		if err != nil {
			return err
		}
		statuses := map[string]status{}
		parseStatuses(section, statuses)
		if len(statuses) == 0 {
			missing = append(missing, r.asked)
		}
		for name, s := range statuses {
			if err := d.addListed(r.folder, path.Clean(name), s); err != nil {
				return err
			}
		}
	}
	if len(missing) > 0 {
		return fault.New(fault.NotFound, "nothing on the host matches %s (relative paths start at %s)", List(missing), from)
	}
	return nil
}

// addListed adds a path of the listing. Two files of the host may not have the same local name.
func (d *download) addListed(folder, name string, s status) error {
	hostPath := path.Join(folder, name)
	earlier, again := d.listed[name]
	if again && earlier.hostPath != hostPath && (s.kind != kindFolder || earlier.kind != kindFolder) {
		return fault.New(fault.Conflict, "both %q and %q would become %q; fetch them to different folders",
			earlier.hostPath, hostPath, name)
	}
	if !again && s.kind == kindFile {
		d.meter.total += s.size
	}
	d.listed[name] = listed{status: s, folder: folder, hostPath: hostPath}
	return nil
}
