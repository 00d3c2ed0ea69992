package export

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/launch/profile"
)

const markup = `</script><!--<script>"'&amp;<img src=x onerror="document.title='ran'">` + "\u2028{{.}}"

// TestPageInChromium exports a page for each scenario of testdata/profile-page/drive.mjs.
func TestPageInChromium(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	node, chromium := need(t, "node"), need(t, "chromium")
	harness, err := filepath.Abs("../../../testdata/profile-page")
	require.NoError(t, err)
	if _, err := os.Stat(harness + "/node_modules/playwright-core"); err != nil {
		missing(t, "playwright-core is not installed; run npm ci in testdata/profile-page")
	}

	odd := solver(t)
	odd.Regions[1].Name, odd.Regions[1].Label = markup, markup+"()"
	odd.Regions[2].File = "javascript:alert(1)"
	odd.Regions[3].File = "/" + markup
	odd.Regions[4].Name = "not UTF-8 \xff"
	odd.Metrics[1].Name = markup
	odd.Warnings = []string{markup}
	idle := largeRun(2, 3)
	for _, thread := range idle.Threads {
		clear(thread.Regions.Values)
		clear(thread.Paths.Values)
	}

	folder := t.TempDir()
	for name, page := range map[string]struct {
		run     *profile.Run
		options Options
	}{
		"solver":    {solver(t), Options{Title: "solver", Details: [][2]string{{"Tool", "perf"}}}},
		"estimated": {withoutPaths(solver(t)), Options{Editor: "zed", Query: profile.Query{Metric: "misses", Rank: new(3)}}},
		"odd":       {odd, Options{Title: "</title>" + markup, Details: [][2]string{{markup, markup}}}},
		"idle":      {idle, Options{}},
		"sampled":   {sampled(t, 4), Options{}},
		"many":      {sampled(t, 4096), Options{}},
		"crowd":     {largeRun(4096, 200), Options{}},
	} {
		_, err := Write(t.Context(), page.run, HTML, filepath.Join(folder, name+".html"), page.options)
		require.NoError(t, err)
	}
	info, err := os.Stat(folder + "/crowd.html")
	require.NoError(t, err)
	require.Less(t, info.Size(), int64(5<<20))

	command := exec.CommandContext(t.Context(), node, harness+"/drive.mjs")
	command.Env = append(os.Environ(), "CHROMIUM="+chromium, "PAGES="+folder, "MARKUP="+markup)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestALargeProfileMakesABoundedPage(t *testing.T) {
	output, warnings := exported(t, largeRun(2, 30_000), HTML, Options{})
	require.Equal(t, []string{"the table has only the 5000 of 30000 regions with the greatest inclusive values"}, warnings)
	info, err := os.Stat(output)
	require.NoError(t, err)
	require.Less(t, info.Size(), int64(4<<20))
}
