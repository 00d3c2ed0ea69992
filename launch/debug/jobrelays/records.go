package jobrelays

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"slipway/launch/debug/relay"
	"slipway/launch/internal/jobinfo"
	"slipway/resourcemgr/jobscript"
)

// Records holds the files that relays have left in a job's stacks folder, by occasion and rank.
type Records map[string]map[int][]byte

// Has reports whether a rank has left a file on an occasion.
func (r Records) Has(occasion string, rank int) bool {
	_, present := r[occasion][rank]
	return present
}

// Sample returns the stacks that a rank has recorded on an occasion, if it has.
func (r Records) Sample(occasion string, rank int) (sample relay.Sample, ok bool) {
	err := json.Unmarshal(r[occasion][rank], &sample)
	return sample, err == nil
}

func stacksFolder(job *jobinfo.Job) string {
	return path.Base(jobscript.Path("", jobscript.StacksFolder, job.TaskIndex))
}

// ReadRecords returns what a job's relays have left on some occasions, such as relay.OnCrash.
func (c *Connector) ReadRecords(ctx context.Context, job *jobinfo.Job, occasions ...string) (Records, error) {
	host, err := c.Hosts.Of(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	files, err := host.Read(ctx, stacksFolder(job), func(name string) bool {
		occasion, _, ok := parseRecordName(name)
		return ok && slices.Contains(occasions, occasion)
	})
	if err != nil {
		return nil, err
	}
	records := Records{}
	for _, occasion := range occasions {
		records[occasion] = map[int][]byte{}
	}
	for name, data := range files {
		occasion, rank, _ := parseRecordName(name)
		records[occasion][rank] = data
	}
	return records, nil
}

// parseRecordName reads a name of the form OCCASION.RANK.
func parseRecordName(name string) (occasion string, rank int, ok bool) {
	occasion, digits, _ := strings.Cut(name, ".")
	rank, err := strconv.Atoi(digits)
	return occasion, rank, err == nil
}

// RequestStacks asks a job's relays to record their stacks under relay.OnRequest. Each answer repeats token.
func (c *Connector) RequestStacks(ctx context.Context, job *jobinfo.Job, token string) error {
	host, err := c.Hosts.Of(ctx, job.ID)
	if err != nil {
		return err
	}
	return host.Write(ctx, map[string]string{stacksFolder(job) + "/" + relay.AskFile: token + "\n"})
}
