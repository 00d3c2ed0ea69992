package profile

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
	"slipway/launch/rankset"
)

// Source says where a run's data is, and what the caller knows about the run.
type Source struct {
	// Folder is a folder, or one file.
	Folder string
	// Ranks is the number of ranks that ran, or 0 if it is unknown.
	Ranks int
	// Missing is the likely cause of absent ranks or of an empty result, as a clause.
	Missing string
	// Began is when the run was submitted. By default the date of the data stands for it.
	Began time.Time
	// OnlyLines says that the run serves only Lines. Its split, call graph and inclusive regions may then be missing.
	OnlyLines bool
	// Local maps a source path to the local one. It may be nil.
	Local func(file string) string
}

// Read finds the format from the files that are there, and reads them. Absent ranks are a
// warning. A source without any values is a notFound error, and a damaged file an invalid one.
func Read(ctx context.Context, source Source) (*Run, error) {
	data, err := find(source)
	if err != nil {
		return nil, err
	}
	builder := model.NewBuilder(data.format.tool)
	builder.Warnings, builder.OnlyLines = data.warnings, source.OnlyLines
	if err := data.format.read(builder, lines.NewReader(ctx), data.files, source.Ranks); err != nil {
		return nil, err
	}
	run := (*Run)(builder.Finish())
	if !slices.ContainsFunc(run.Threads, func(t Thread) bool { return len(t.Regions.IDs) > 0 }) {
		return nil, emptyProfileError(source, run.Warnings)
	}
	run.Warnings = append(run.checkRanks(source, data.singleFile), run.Warnings...)
	run.localize(source.Local)
	run.Began = source.Began
	if run.Began.IsZero() {
		info, err := os.Stat(data.files[0].Path)
		if err != nil {
			return nil, err
		}
		run.Began = info.ModTime()
	}
	return run, nil
}

// emptyProfileError gives the readers' warnings as the causes of a profile without values.
func emptyProfileError(source Source, causes []string) error {
	switch {
	case source.Missing != "":
		causes = append(causes, source.Missing)
	case len(causes) == 0:
		causes = []string{"the program may not have been instrumented, or may have ended too soon"}
	}
	return fault.New(fault.NotFound, "the profile in %s is empty; %s", source.Folder, strings.Join(causes, "; "))
}

// checkRanks warns of ranks that have no data, and of ranks that the launch did not have.
func (r *Run) checkRanks(source Source, singleFile bool) (warnings []string) {
	ranks := make([]int, len(r.Threads))
	for i, thread := range r.Threads {
		ranks[i] = thread.Rank
	}
	present, count := rankset.Of(ranks...), ranks[len(ranks)-1]+1
	if absent := rankset.Below(max(count, source.Ranks)).Without(present); len(absent) > 0 {
		cause := "a rank that is killed, or aborted by another, writes nothing"
		if singleFile {
			cause = "open the folder to read every rank's file"
		}
		warnings = append(warnings, fmt.Sprintf("there is no data from %s, so the sums cover only %s; %s",
			absent.Ranks(), present.Ranks(), cmp.Or(source.Missing, cause)))
	}
	if source.Ranks > 0 && count > source.Ranks {
		warnings = append(warnings, fmt.Sprintf(
			"the sums cover %s, though the launch had %d; the rest may be from an earlier run",
			present.Ranks(), source.Ranks))
	}
	return warnings
}

// localize maps the files of regions and lines to their local paths. It calls local once for each file.
func (r *Run) localize(local func(string) string) {
	if local == nil {
		return
	}
	files := map[string]string{"": ""}
	replace := func(file *string) {
		if _, known := files[*file]; !known {
			files[*file] = local(*file)
		}
		*file = files[*file]
	}
	for i := range r.Regions {
		replace(&r.Regions[i].File)
	}
	for i := range r.SourceLines {
		replace(&r.SourceLines[i].File)
	}
}
