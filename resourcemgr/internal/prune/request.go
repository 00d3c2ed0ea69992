package prune

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// Pruning says what to prune.
type Pruning struct {
	Manager    string `json:"manager,omitempty" jsonschema:"By default all, with a login to each."`
	OlderThan  Age    `json:"olderThan,omitempty" jsonschema:"How long ago a job must have ended, such as 12h or 7d: 30d by default, and 0s for all."`
	Unrecorded bool   `json:"unrecorded,omitempty" jsonschema:"Also the folders of ended jobs that have no record here, such as those of another machine."`
	DryRun     bool   `json:"dryRun,omitempty" jsonschema:"Delete nothing, and say what would go."`
}

// Age is a duration that may also count days, as the user wrote it.
type Age string

// Decode refuses a bare number, which has no unit, and an M, which may be meant for months.
func (a *Age) Decode(written any) error {
	*a = Age(fmt.Sprint(written))
	if strings.Contains(string(*a), "M") {
		return fmt.Errorf(`the M of %.40q could be months or minutes; write days, as in "180d", or a small m`, *a)
	}
	if _, ok := a.duration(); !ok {
		return document.Mismatch(`an age with its unit, such as "12h" or "30d"`, written)
	}
	return nil
}

var daysAndRest = regexp.MustCompile(`^(?:(\d{1,4})d)?(\d.*[a-z])?$`)

func (a Age) duration() (_ time.Duration, ok bool) {
	parts := daysAndRest.FindStringSubmatch(document.Squeeze(string(a)))
	if parts == nil || parts[0] == "" {
		return 0, false
	}
	days, _ := strconv.Atoi(parts[1])
	age, err := time.ParseDuration(fmt.Sprintf("%dh%s", 24*days, parts[2]))
	return age, err == nil
}

// Pruned is what came of pruning.
type Pruned struct {
	Removed  []Prunable `json:"removed" jsonschema:"With dryRun, what would be."`
	Kept     []Prunable `json:"kept"`
	Younger  int        `json:"younger" jsonschema:"How many more jobs were kept for their age alone."`
	Warnings []string   `json:"warnings,omitempty" jsonschema:"What could not be looked into, or deleted."`
}

// Prunable is something that pruning has considered.
type Prunable struct {
	Kind    string `json:"kind" jsonschema:"job, folder (of a job with no record here), relay, files (a definition's), leftover, or other (not Slipway's)."`
	ID      string `json:"id,omitempty" jsonschema:"The job's."`
	Manager string `json:"manager,omitempty"`
	Path    string `json:"path,omitempty" jsonschema:"On the manager's host."`
	Reason  string `json:"reason,omitempty" jsonschema:"Why it was kept."`

	Advice *fault.Advice `json:"advice,omitempty" jsonschema:"Set if the reason ends with a next step."`
}
