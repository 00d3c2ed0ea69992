package export

import (
	"cmp"
	"context"
	_ "embed" // for the page
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"slipway/launch/profile"
)

var (
	//go:embed scalingpage/page.html
	scalingLayout string
	//go:embed scalingpage/scaling.css
	scalingStyle string
)

// scalingRegions is how many regions the page of a study lists.
const scalingRegions = 40

// scalingPage is what scalingpage/page.html shows.
type scalingPage struct {
	profile.Scaling
	Title, Policy, Style string
	Details              [][2]string
	Plots                []*plot
}

// WriteScaling writes a study as a page without scripts. output is an absolute path, which must be absent, empty, or
// an earlier page.
func WriteScaling(ctx context.Context, scaling *profile.Scaling, output, title string, details [][2]string) error {
	layout, err := template.New("scaling").Funcs(template.FuncMap{
		"amount":  amountText,
		"base":    filepath.Base,
		"factor":  factorText,
		"percent": percentText,
		"ranks":   ranksText,
	}).Parse(scalingLayout)
	if err != nil {
		return err
	}
	style := pageFile("page.css") + strings.ReplaceAll(scalingStyle, "\r\n", "\n")
	page := scalingPage{
		Scaling: *scaling,
		Title:   title,
		Policy:  fmt.Sprintf("default-src 'none'; style-src %s; base-uri 'none'; form-action 'none'", hashSource(style)),
		Style:   style,
		Details: details,
		Plots:   []*plot{speedupPlot(scaling.Runs), efficiencyPlot(scaling.Runs)},
	}
	page.Regions = chiefRegions(scaling.Regions)
	return replaceFile(ctx, output, pageMark, func(w io.Writer) error { return layout.Execute(w, page) })
}

// chiefRegions returns the regions that stop scaling, and after them the longest of the rest.
func chiefRegions(regions []profile.RegionScaling) []profile.RegionScaling {
	var stopping, rest []profile.RegionScaling
	for _, region := range regions {
		if region.Trend.StopsScaling() {
			stopping = append(stopping, region)
		} else {
			rest = append(rest, region)
		}
	}
	slices.SortStableFunc(rest, func(a, b profile.RegionScaling) int {
		return cmp.Compare(b.Points[0].Time, a.Points[0].Time)
	})
	return append(stopping, rest...)[:min(len(regions), scalingRegions)]
}

// amountText writes a value in three digits, or in as many as its whole part has.
func amountText(value float64, unit profile.Unit) string {
	digits := func(value float64) string {
		return fmt.Sprintf("%.*f", max(0, 2-int(math.Log10(max(value, 1)))), value)
	}
	switch {
	case value == 0:
		return "0"
	case unit == profile.Seconds && value < 1:
		return digits(value*1e3) + " ms"
	case unit == profile.Seconds:
		return digits(value) + " s"
	case value >= 1e9:
		return digits(value/1e9) + " G"
	case value >= 1e6:
		return digits(value/1e6) + " M"
	}
	return fmt.Sprintf("%.0f", value)
}

func factorText(factor float64) string { return fmt.Sprintf("%.2f×", factor) }

func percentText(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func ranksText(ranks int) string {
	if ranks == 1 {
		return "1 rank"
	}
	return fmt.Sprintf("%d ranks", ranks)
}
