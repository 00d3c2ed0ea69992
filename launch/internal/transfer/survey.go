package transfer

import (
	"context"
	"encoding/hex"
	"io"
	"regexp"
	"slices"
	"strings"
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
}

// survey walks the source while the host looks at the same paths.
func survey(ctx context.Context, run Shell, at place, source *tree, exclude []string) (*destination, error) {
	answer, err := run.feed(ctx, script("survey.sh", at.to, at.ledger, at.stages), func(paths io.Writer) error {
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
		statuses: make(map[string]status, len(source.entries)+1), sums: map[string]string{},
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

// inspect asks about the paths that the source has lost, and for the content of
// files that may only have been touched, or that something else put there.
func (d *destination) inspect(ctx context.Context, run Shell, at place, source *tree) error {
	doubtful := map[kind][]string{}
	present := make(map[string]bool, len(source.entries))
	for _, e := range source.entries {
		present[e.name] = true
		there := d.status(e.name)
		r, current := d.ledger.lookup(e.name, there)
		if !current && there.kind == e.kind && (e.kind == kindLink || there.size == e.info.Size() || there.size == r.size) {
			doubtful[e.kind] = append(doubtful[e.kind], e.name)
		}
	}
	for name := range d.ledger.records {
		if !present[name] && !source.omits(name) {
			d.gone = append(d.gone, name)
		}
	}
	slices.Sort(d.gone)
	if len(d.gone)+len(doubtful[kindFile])+len(doubtful[kindLink]) == 0 {
		return nil
	}
	answer, err := run.feed(ctx, script("inspect.sh", at.to), func(questions io.Writer) error {
		_, err := io.WriteString(questions, commands("describe", d.gone)+command("end_section")+
			commands("sum_files", doubtful[kindFile])+commands("sum_links", doubtful[kindLink]))
		return err
	})
	if err != nil {
		return err
	}
	sections := strings.Split(answer, "\x00")
	if len(sections) != 3 {
		return errCutShort
	}
	parseStatuses(sections[0], d.statuses)
	d.parseSums(sections[1])
	return nil
}

var (
	sumLine  = regexp.MustCompile(`(?m)^(\\?)([0-9a-f]{64}) [ *]\./`)
	unescape = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r")
)

// parseSums reads sha256sum's output. GNU's escapes odd names and marks their
// lines with a backslash; BusyBox's prints them as they are, newlines and all.
func (d *destination) parseSums(text string) {
	for _, at := range slices.Backward(sumLine.FindAllStringSubmatchIndex(text, -1)) {
		name := strings.TrimSuffix(text[at[1]:], "\n")
		if at[3] > at[2] {
			name = unescape.Replace(name)
		}
		sum, _ := hex.DecodeString(text[at[4]:at[5]])
		d.sums[name], text = shorten(sum), text[:at[0]]
	}
}
