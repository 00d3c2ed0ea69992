package export

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"slipway/launch/profile"
	"slipway/launch/profile/export/internal/stacks"
)

// maxRows is the most regions that the table has for one metric.
const maxRows = 5000

// pageData and its parts are described in page/data.js.
type pageData struct {
	Scope   string       `json:"scope"`
	Ranks   []int        `json:"ranks"`
	Regions []pageRegion `json:"regions"`
	Files   []listing    `json:"files"`
	Metrics []pageMetric `json:"metrics"`
	First   int          `json:"first"`
}

type pageRegion struct {
	Name     string   `json:"name"`
	Label    string   `json:"label,omitempty"`
	File     string   `json:"file,omitempty"`
	Library  string   `json:"library,omitempty"`
	Line     int      `json:"line,omitempty"`
	Overlaps bool     `json:"overlaps,omitempty"`
	Link     string   `json:"link,omitempty"`
	Excerpt  *excerpt `json:"excerpt,omitempty"`
}

type pageMetric struct {
	Name       string              `json:"name"`
	Aliases    []string            `json:"aliases,omitempty"`
	Unit       profile.Unit        `json:"unit"`
	Total      number              `json:"total"`
	Split      *profile.Split      `json:"split,omitempty"`
	RankGroups []profile.RankGroup `json:"rankGroups,omitempty"`
	Imbalances []profile.Imbalance `json:"imbalances,omitempty"`
	Lines      []pageLine          `json:"lines"`
	Rows       []pageRow           `json:"rows"`
	Frames     []frame             `json:"frames"`
	Note       string              `json:"note,omitempty"`
	Heat       []heatRow           `json:"heat"`
}

type pageRow struct {
	Region             int    `json:"region"`
	Calls              number `json:"calls"`
	Exclusive          number `json:"exclusive"`
	Inclusive          number `json:"inclusive"`
	Min                number `json:"min"`
	Mean               number `json:"mean"`
	Max                number `json:"max"`
	Imbalance          number `json:"imbalance"`
	InclusiveImbalance number `json:"inclusiveImbalance"`
}

// number is written without the many digits that sums of fractions gather.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	digits := 7
	if float64(n) == math.Trunc(float64(n)) {
		digits = 17
	}
	return strconv.AppendFloat(nil, float64(n), 'g', digits, 64), nil
}

// regionList numbers the regions that the page shows, in the order in which they are first needed.
type regionList struct {
	ids     []int
	indexes map[int]int
}

// indexOf returns a region's index in the page's list, to which it adds the region if need be.
func (l *regionList) indexOf(id int) int {
	at, ok := l.indexes[id]
	if !ok {
		at = len(l.ids)
		l.ids = append(l.ids, id)
		l.indexes[id] = at
	}
	return at
}

func gatherPage(ctx context.Context, s *selection, options Options) (*pageData, error) {
	data := &pageData{Scope: scope(s), Ranks: s.ranks()}
	tree, shown := stacks.New(s.Run), &regionList{indexes: map[int]int{}}
	// The first regions are the ones that get excerpts.
	for _, region := range s.report.Regions[:min(len(s.report.Regions), maxExcerpts)] {
		shown.indexOf(region.ID)
	}
	listed := &listings{files: []listing{}, indexes: map[string]int{}}
	truncated := false
	for i, view := range s.views {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		report := s.report
		if view.Metric.Name == report.Metric {
			data.First = i
		} else {
			var err error
			report, err = s.Report(s.queryFor(view.Metric))
			if err != nil {
				return nil, err
			}
		}
		truncated = truncated || len(report.Regions) > maxRows
		data.Metrics = append(data.Metrics, pageMetric{
			Name:       view.Metric.Name,
			Aliases:    view.Metric.Aliases,
			Unit:       view.Metric.Unit,
			Total:      number(report.Total),
			Split:      report.Split,
			RankGroups: report.RankGroups,
			Imbalances: report.Imbalances,
			Lines:      listed.linesOf(s.AllLines(view)),
			Rows:       tableRows(report, shown),
			Frames:     flameFrames(tree, view, shown),
			Note:       flameNote(tree.Origin),
			Heat:       heatRows(view, report, len(s.views), shown),
		})
	}
	if truncated {
		s.warn("the table has only the %d of %d regions with the greatest inclusive values", maxRows, len(s.report.Regions))
	}
	editor, sources := cmp.Or(options.Editor, "vscode"), newSourceFiles(s.Run, options.NoSource)
	listed.read(s, sources, editor)
	data.Regions, data.Files = pageRegions(s, shown.ids, sources, editor), listed.files
	return data, nil
}

// pageRegions describes the regions with these ids, with links to their sources and excerpts from them.
func pageRegions(s *selection, ids []int, files *sourceFiles, editor string) []pageRegion {
	regions := []pageRegion{}
	for _, id := range ids {
		region := s.Regions[id]
		entry := pageRegion{
			Name:     region.Name,
			File:     region.File,
			Line:     region.Line,
			Overlaps: region.Overlaps,
			Excerpt:  files.excerpt(region.File, region.Line),
		}
		if link := editorLink(editor, region.File); link != "" {
			entry.Link = fmt.Sprintf("%s:%d", link, max(region.Line, 1))
		}
		if region.Label != region.Name {
			entry.Label = region.Label
		}
		// The groups of other tools are programs and libraries, but TAU's are not.
		if region.File == "" && s.Tool != "tau" {
			entry.Library = region.Group
		}
		regions = append(regions, entry)
	}
	return regions
}

func tableRows(report *profile.Report, shown *regionList) []pageRow {
	regions := report.Regions
	if len(regions) > maxRows {
		regions = slices.SortedStableFunc(slices.Values(regions), func(a, b profile.RegionReport) int {
			return cmp.Compare(b.Inclusive, a.Inclusive)
		})[:maxRows]
	}
	rows := make([]pageRow, len(regions))
	for i, r := range regions {
		rows[i] = pageRow{
			Region:             shown.indexOf(r.ID),
			Calls:              number(r.Calls),
			Exclusive:          number(r.Exclusive),
			Inclusive:          number(r.Inclusive),
			Min:                number(r.Minimum),
			Mean:               number(r.Mean),
			Max:                number(r.Maximum),
			Imbalance:          number(r.Imbalance),
			InclusiveImbalance: number(r.InclusiveImbalance),
		}
	}
	return rows
}

// scope says which ranks and threads are in the sums, to follow the total.
func scope(s *selection) string {
	ranks := fmt.Sprintf("%d ranks", s.report.Ranks)
	if s.report.Ranks == 1 {
		ranks = fmt.Sprintf("rank %d", s.threads[0].Rank)
	}
	switch {
	case s.query.Thread != nil:
		return fmt.Sprintf("in thread %d of %s", *s.query.Thread, ranks)
	case len(s.threads) > s.report.Ranks:
		return fmt.Sprintf("summed over %d threads of %s", len(s.threads), ranks)
	case s.report.Ranks > 1:
		return "summed over " + ranks
	}
	return "in " + ranks
}
