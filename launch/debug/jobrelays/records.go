package jobrelays

import (
	"context"
	"encoding/json"
	"path"
	"strconv"
	"strings"

	"slipway/launch/debug/relay"
	"slipway/launch/internal/jobinfo"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// Records holds what relays have left in a job's stacks folder, by occasion and rank.
type Records map[string]map[int][]byte

// Has reports whether a rank has left a mark or a sample on an occasion.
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
	records := Records{}
	for _, occasion := range occasions {
		records[occasion] = map[int][]byte{}
	}
	if relay.KeepsOwnFiles(job.Found.Protocol) {
		return records, records.readFiles(ctx, host, stacksFolder(job))
	}
	return records, records.readSlots(ctx, host, stacksFolder(job))
}

// readSlots fills in the occasions that r has.
func (r Records) readSlots(ctx context.Context, host *resourcemgr.JobHost, folder string) error {
	read := func(name string, take func(rank int, word string)) error {
		slots, err := host.ReadSlots(ctx, folder+"/"+name)
		for _, words := range slots {
			for i := 1; i < len(words); i++ {
				if rank, err := strconv.Atoi(words[0]); err == nil {
					take(rank, words[i])
				}
			}
		}
		return err
	}
	for _, occasion := range []string{relay.OnCrash, relay.OnWalltime, relay.OnError, relay.OnRequest} {
		if r[occasion] == nil {
			continue
		}
		err := read(occasion, func(rank int, packed string) {
			if text, err := relay.UnpackSample(packed); err == nil {
				r[occasion][rank] = text
			}
		})
		if err != nil {
			return err
		}
	}
	return read(relay.MarksFile, func(rank int, occasion string) {
		if r[occasion] != nil && !r.Has(occasion, rank) {
			r[occasion][rank] = nil
		}
	})
}

// readFiles is readSlots for the relays of an earlier version.
func (r Records) readFiles(ctx context.Context, host *resourcemgr.JobHost, folder string) error {
	files, err := host.Read(ctx, folder, func(name string) bool {
		occasion, _, ok := parseRecordName(name)
		return ok && r[occasion] != nil
	})
	for name, data := range files {
		occasion, rank, _ := parseRecordName(name)
		r[occasion][rank] = data
	}
	return err
}

// parseRecordName reads a name of the form OCCASION.RANK.
func parseRecordName(name string) (occasion string, rank int, ok bool) {
	occasion, digits, _ := strings.Cut(name, ".")
	rank, err := strconv.Atoi(digits)
	return occasion, rank, err == nil
}

// FirstFailure returns the rank of a job that has failed first, if one has and the host can be asked.
func (c *Connector) FirstFailure(ctx context.Context, id string, task int) (failure jobscript.RankFailure, found bool) {
	host, err := c.Hosts.Of(ctx, id)
	if err != nil {
		return failure, false
	}
	// The folder is absent until the launcher starts.
	files, _ := host.Read(ctx, path.Base(jobscript.Path("", "ranks", task)), func(name string) bool {
		return name == jobscript.FirstFailure
	})
	return jobscript.ReadRankFailure(files[jobscript.FirstFailure])
}

// RequestStacks asks a job's relays to record their stacks under relay.OnRequest. Each answer repeats token.
func (c *Connector) RequestStacks(ctx context.Context, job *jobinfo.Job, token string) error {
	host, err := c.Hosts.Of(ctx, job.ID)
	if err != nil {
		return err
	}
	return host.Write(ctx, map[string]string{stacksFolder(job) + "/" + relay.AskFile: token + "\n"})
}
