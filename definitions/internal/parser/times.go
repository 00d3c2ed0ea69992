package parser

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// dateLayouts are the ways in which schedulers print a time. The last ones lack the year.
var dateLayouts = []string{
	"Mon Jan 2 15:04:05 2006", "2006-01-02T15:04:05", "Jan 2 15:04:05 2006", "Jan 2 15:04 2006",
	"Jan 2 15:04:05", "Jan 2 15:04", "01/02-15:04:05",
}

// furthestEstimate is how far ahead a date without a year may be. A later one is of the year before.
const furthestEstimate = 60 * 24 * time.Hour

// SubmittedAt returns when the job was submitted, which is zero if the record does not tell.
func (r *Record) SubmittedAt(now time.Time) time.Time {
	written := r.SubmitTime
	if r.Submitted != nil {
		written = cmp.Or(written, strconv.Itoa(*r.Submitted))
	}
	return readTime(written, now)
}

// StartsAt returns when the job started or is expected to, which is zero if the record does not tell.
func (r *Record) StartsAt(now time.Time) time.Time { return readTime(r.StartTime, now) }

// readTime reads seconds since 1970, or a date in UTC. It is zero for anything else.
func readTime(written string, now time.Time) time.Time {
	if written == "" {
		return time.Time{}
	}
	if seconds, err := strconv.ParseUint(written, 10, 32); err == nil && seconds > 0 {
		return time.Unix(int64(seconds), 0).UTC()
	}
	words := strings.Fields(written)
	// LSF has a letter after some times, such as E for an estimate.
	if len(words) > 1 && len(words[len(words)-1]) == 1 {
		words = words[:len(words)-1]
	}
	for _, layout := range dateLayouts {
		date, err := time.Parse(layout, strings.Join(words, " "))
		switch {
		case err != nil:
		case date.Year() == 0:
			return latestBefore(date, now.Add(furthestEstimate).UTC())
		case date.Unix() > 0:
			return date
		}
	}
	return time.Time{}
}

// latestBefore gives a date the latest year in which it exists, and is not after the limit.
func latestBefore(date, limit time.Time) time.Time {
	for year := limit.Year(); ; year-- {
		if dated := date.AddDate(year, 0, 0); dated.Day() == date.Day() && !dated.After(limit) {
			return dated
		}
	}
}
