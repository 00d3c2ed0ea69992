package transfer

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// destination is what is known of the folder on the host.
type destination struct {
	hostname string
	ledger   ledger
	statuses map[string]status
	// sums has the content of those files that the ledger cannot vouch for.
	sums map[string]string
	// gone holds, in order, the ledger's paths that the source no longer has.
	gone []string
	// disowned holds the ledger's paths that are excluded, and of which the host has the only copy.
	disowned map[string]bool
	// others has records of other sources, for the files that changed on the host.
	others ledger
}

// survey walks the source while the host looks at the same paths.
func survey(ctx context.Context, run Shell, at place, source *tree, exclude []string) (*destination, error) {
	answer, err := run.feed(ctx, script("survey.sh", at.to, at.ledger, at.stages, at.seedLedger), func(paths io.Writer) error {
		return source.walk(ctx, "", newRules(source.root, exclude), paths)
	})
	if err != nil {
		return nil, err
	}
	sections := strings.Split(answer, "\x00")
	if len(sections) != 4 {
		return nil, errCutShort
	}
	d := &destination{
		hostname: strings.TrimSpace(sections[0]), ledger: parseLedger(sections[1]),
		statuses: make(map[string]status, len(source.entries)+1), disowned: map[string]bool{},
	}
	parseStatuses(sections[2], d.statuses)
	return d, nil
}

// status returns what is at a path. What lies beyond a link is not in the destination.
func (d *destination) status(name string) status {
	for folder := parent(name); folder != "."; folder = parent(folder) {
		if d.statuses[folder].kind != kindFolder {
			return status{}
		}
	}
	return d.statuses[name]
}

// isBare reports whether the destination has none of the source's paths, as when it is new.
func (d *destination) isBare() bool { return len(d.statuses) <= 1 }

// syncedByOther reports whether the file on the host is one that another laptop, or another checkout, has put there.
func (d *destination) syncedByOther(name string) bool {
	r, current := d.others.lookup(name, d.status(name))
	return current && r.ours()
}

// inspect asks about the paths that the source has lost, and for the content and the
// origin of files that may only have been touched, or that something else put there.
func (d *destination) inspect(ctx context.Context, run Shell, at place, source *tree) error {
	doubtful := map[kind][]string{}
	changeTimes := map[string]bool{}
	present := make(map[string]bool, len(source.entries))
	for _, e := range source.entries {
		present[e.name] = true
		there := d.status(e.name)
		r, current := d.ledger.lookup(e.name, there)
		if current || there.kind == 0 || there.kind == kindFolder {
			continue
		}
		if there.kind == kindLink || there.size == e.info.Size() || there.size == r.size {
			doubtful[there.kind] = append(doubtful[there.kind], e.name)
		}
		if r.claim != "" {
			changeTimes[fmt.Sprint("/", time.Unix(0, there.modified).Unix())] = true
		}
	}
	d.findGone(source, present)
	if len(d.gone)+len(doubtful)+len(changeTimes) == 0 {
		return nil
	}
	ledgers := ""
	if len(changeTimes) > 0 {
		ledgers = command("other_ledgers", at.ledger, strings.Join(slices.Collect(maps.Keys(changeTimes)), "\n"))
	}
	sections, err := run.inspect(ctx, at.to, commands("describe", d.gone), sumQuestions(doubtful), ledgers)
	if err != nil {
		return err
	}
	parseStatuses(sections[0], d.statuses)
	d.sums = parseSums(sections[1])
	d.others = parseLedger(sections[2])
	return nil
}

// findGone sorts out the ledger's paths that are not among the source's entries.
func (d *destination) findGone(source *tree, present map[string]bool) {
	for name, records := range d.ledger.records {
		if present[name] {
			continue
		}
		latest := records[len(records)-1]
		if !source.omits(name) && !source.wouldOmit(name, latest.kind == kindFolder) {
			d.gone = append(d.gone, name)
		} else if latest.ours() && !source.has(name) {
			d.disowned[name] = true
		}
	}
	slices.Sort(d.gone)
}

// inspect has inspect.sh answer groups of questions about a folder, and returns a section for each group.
func (run Shell) inspect(ctx context.Context, folder string, groups ...string) ([]string, error) {
	answer, err := run.feed(ctx, script("inspect.sh", folder), func(questions io.Writer) error {
		_, err := io.WriteString(questions, strings.Join(groups, command("end_section")))
		return err
	})
	if err != nil {
		return nil, err
	}
	sections := strings.Split(answer, "\x00")
	if len(sections) != len(groups)+1 {
		return nil, errCutShort
	}
	return sections, nil
}

func sumQuestions(names map[kind][]string) string {
	return commands("sum_files", names[kindFile]) + commands("sum_links", names[kindLink])
}

var (
	sumLine  = regexp.MustCompile(`(?m)^(\\?)([0-9a-f]{64}) [ *]\./`)
	unescape = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r")
)

// parseSums reads sha256sum's output. GNU's escapes odd names and marks their
// lines with a backslash; BusyBox's prints them as they are, newlines and all.
func parseSums(text string) map[string]string {
	sums := map[string]string{}
	for _, at := range slices.Backward(sumLine.FindAllStringSubmatchIndex(text, -1)) {
		name := strings.TrimSuffix(text[at[1]:], "\n")
		if at[3] > at[2] {
			name = unescape.Replace(name)
		}
		sum, _ := hex.DecodeString(text[at[4]:at[5]])
		sums[name], text = shorten(sum), text[:at[0]]
	}
	return sums
}
