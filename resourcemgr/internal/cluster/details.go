package cluster

import (
	"context"
	"regexp"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/managers"
)

// SchedulerDetail is one thing that a scheduler says of a job, in its own words.
type SchedulerDetail struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// jobKey is a native id, which no command can take for an option, and perhaps tasks.
var jobKey = regexp.MustCompile(`^(\w[\w.@+\[\]-]{0,200}?)(?:\[((\d+)[\d,:-]*)\])?$`)

// Details returns all that the scheduler says of anybody's job. key is that of a SystemJob.
func (v *View) Details(ctx context.Context, manager, key string) ([]SchedulerDetail, error) {
	parts := jobKey.FindStringSubmatch(key)
	if parts == nil {
		return nil, fault.At("job", "%.40q is not the id of a job", key)
	}
	m, err := v.monitors.Connect(ctx, manager, managers.OnRequest)
	if err != nil {
		return nil, err
	}
	// Tasks that share a row are alike, so the first stands for all.
	nativeID, task := parts[1], parts[3]
	var details []SchedulerDetail
	err = m.Scheduler().Details(ctx, nativeID, task, func(r definitions.Record) {
		if r.Name != "" && r.Value != "" {
			details = append(details, SchedulerDetail{Name: r.Name, Value: r.Value})
		}
	})
	if err != nil {
		return nil, err
	}
	if len(details) == 0 {
		return nil, fault.New(fault.NotFound, "the scheduler of %s knows no job %s", m.Config.Name, key).
			Advise(fault.ListSystemJobs, "manager/jobs lists its jobs")
	}
	return details, nil
}
