package profile

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
)

// samples has a real file of each kind. If it has an end marker, a cut between two lines shows too.
var samples = []struct {
	name, path   string
	hasEndMarker bool
}{
	{"profile.0.0.0", tauRuns + "pthread/profile.0.0.1", true},
	{"profile.0.0.0", tauRuns + "callpath/profile.0.0.0", false},
	{"profile.0.0.0", tauRuns + "tau-exec-ebs/profile.0.0.0", false},
	{"tauprofile.xml", tauRuns + "odd-names-merged/tauprofile.xml", false},
	{"callgrind.out.0", recorded + "callgrind/callgrind.out.0-01", true},
	{"py-spy.0.txt", recorded + "py-spy/py-spy.0.txt", true},
	{"gprof.0.txt", recorded + "gprof/gprof.0.txt", true},
	{"gprof.0.txt", recorded + "text/gprof.txt", false},
	{"perf.0.txt", recorded + "perf/perf.0.txt", true},
	{"perf.0.txt", recorded + "text/perf-script-srcline.txt", false},
	{"perf.0.txt", recorded + "text/perf-script-flat.txt", false},
}

func TestCRLFAndBOMAndAnyName(t *testing.T) {
	for _, sample := range samples {
		text := contents(t, sample.path)
		want := reportOf(t, folderOf(t, sample.name, text))
		text = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		assert.Equal(t, want, reportOf(t, folderOf(t, sample.name, text)), sample.path)
		folder := folderOf(t, "my notes", "nothing\n", "my profile", text)
		assert.Equal(t, want, reportOf(t, folder), sample.path)
		assert.Equal(t, want, reportOf(t, folder+"/my profile"), sample.path)
	}
}

func assertNamesItsPlace(t *testing.T, name, text string) {
	t.Helper()
	folder := folderOf(t, name, text)
	_, err := Read(t.Context(), Source{Folder: folder})
	problems := fault.ProblemsOf(err)
	require.Len(t, problems, 1, "%s ending in %q: %v", name, text[max(0, len(text)-80):], err)
	assert.Equal(t, filepath.Join(folder, name), problems[0].File)
	assert.InDelta(t, 1, problems[0].Line, float64(strings.Count(text, "\n")))
}

func TestTruncatedFiles(t *testing.T) {
	for _, sample := range samples {
		text := contents(t, sample.path)
		for end := 1; end < len(text); end++ {
			atLine := text[end-1] == '\n'
			blank := strings.Trim(text[strings.LastIndex(text[:end], "\n")+1:end], "\x00 \t") == ""
			if atLine && sample.hasEndMarker || !blank && end%(len(text)/20) == 0 {
				assertNamesItsPlace(t, sample.name, text[:end])
			}
		}
	}
	for _, cut := range []struct{ name, path, before string }{
		{"tauprofile.xml", tauRuns + "odd-names-merged/tauprofile.xml", "</interval_data>"},
		{"profile.0.0.0", tauRuns + "callpath/profile.0.0.0", `"Message size for reduce`},
		{"gprof.0.txt", recorded + "text/gprof.txt", "-----"},
		{"gprof.0.txt", recorded + "text/gprof.txt", "\n %   "},
		{"perf.0.txt", recorded + "text/perf-script.txt", "\t           891f5"},
	} {
		text, _, found := strings.Cut(contents(t, cut.path), cut.before)
		require.True(t, found, cut.before)
		if cut.before[0] == '\n' {
			// A flat profile alone may be what the user asked for.
			assert.Contains(t, warnings(reportOf(t, folderOf(t, cut.name, text))), "there is no call graph")
		} else {
			assertNamesItsPlace(t, cut.name, text)
		}
	}
}

func TestForeignFiles(t *testing.T) {
	for _, sample := range samples {
		assertNamesItsPlace(t, sample.name, "Dear reader,\nthis is a letter.\n")
		assertNamesItsPlace(t, sample.name, "\x7fELF\x02\x01\x01\x00\n\xff\xfe")
		for _, other := range samples {
			if other.name != sample.name {
				assertNamesItsPlace(t, sample.name, contents(t, other.path))
			}
		}
	}
	for _, value := range []string{"NaN", "inf", "1e308", "x"} {
		assertNamesItsPlace(t, "profile.0.0.0", tauFile("TIME", `"f" 1 0 `+value+` 1 0 GROUP="G"`))
	}
}

func TestNothingToRead(t *testing.T) {
	for _, test := range []struct {
		folder string
		kind   fault.Kind
		want   string
	}{
		{t.TempDir() + "/absent", fault.NotFound, "does not exist; the job was cancelled"},
		{t.TempDir(), fault.NotFound, "perf.N.txt, py-spy.N.txt); the job was cancelled"},
		{folderOf(t, "callgrind.out.0", "", "callgrind.out.1", ""), fault.NotFound, "ranks 0-1: callgrind's file is empty"},
		{
			folderOf(t, "gprof.0.txt", "# slipway gprof 1\n# slipway note: no -pg\n# slipway end\n"),
			fault.NotFound, "rank 0: no -pg; the job was cancelled",
		},
		{
			folderOf(t, "gmon.out", "gmon\x01\x00\x00\x00"),
			fault.Invalid, "gprof -b -L --inline-file-names PROGRAM gmon.out > gprof.0.txt",
		},
		{folderOf(t, "my perf.data", "PERFILE2"), fault.Invalid, "perf script -i 'my perf.data'"},
		{folderOf(t, "perf.data", "PERFILE2") + "/perf.data", fault.Invalid, "perf script -i perf.data"},
		{folderOf(t, "a", "Flat profile:\n", "b", "Flat profile:\n"), fault.Invalid, "name them gprof.N.txt"},
		{folderOf(t, "a", "letter\n") + "/a", fault.Invalid, "a:1: this is not a profile"},
		{folderOf(t, "profile.0.0.0/a", ""), fault.Invalid, "not a plain file"},
	} {
		_, err := Read(t.Context(), Source{Folder: test.folder, Missing: "the job was cancelled"})
		assert.ErrorContains(t, err, test.want)
		assert.True(t, fault.Is(err, test.kind), "%v", err)
	}
}

func TestLimits(t *testing.T) {
	sparse := folderOf(t, "profile.0.0.0", "")
	require.NoError(t, os.Truncate(sparse+"/profile.0.0.0", 5<<30))
	var events strings.Builder
	for i := range 100 {
		events.WriteString(" e" + strings.Repeat("x", i))
	}
	deepStack := "a 1 1.0: 1 cycles:\n" + strings.Repeat("\t1 f (a)\n", 20_000) + "\n"
	for want, folder := range map[string]string{
		"at most 4 GiB":         sparse,
		"at most 4 MiB":         folderOf(t, "gprof.0.txt", strings.Repeat("x", 5<<20)),
		"500 times its size":    folderOf(t, "tauprofile.xml.gz", gzipped(t, strings.Repeat("\n", 8<<20))),
		"at most 32 deep":       folderOf(t, "tauprofile.xml", "<profile_xml>"+strings.Repeat("<a>", 100)+"\n"),
		"at most 64 metrics":    folderOf(t, "callgrind.out.0", "events:"+events.String()+"\n"),
		"at most 10,000 levels": folderOf(t, "perf.0.txt", deepStack),
	} {
		_, err := Read(t.Context(), Source{Folder: folder})
		assert.ErrorContains(t, err, want)
		assert.True(t, fault.Is(err, fault.Limit), "%v", err)
	}
	// Neither a stated count nor a rank's number is a size to allocate.
	assertNamesItsPlace(t, "profile.0.0.0", "999999999 templated_functions\n# Name Calls Subrs Excl Incl\n")
	got := reportOf(t, folderOf(t, "profile.999999999.0.0", tauFile("N", counted("f", 1))))
	assert.Contains(t, warnings(got), "ranks 0-999999998")
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Read(ctx, Source{Folder: tauRuns + "callpath"})
	assert.True(t, fault.Is(err, fault.Cancelled), "%v", err)
}

func TestSeveralFormatsInAFolder(t *testing.T) {
	got := reportOf(t, folderOf(t, "profile.0.0.0", tauFile("N", counted("f", 1)), "perf.0.txt", ""))
	assert.Contains(t, warnings(got), "also has perf.N.txt")
}

// fuzz wants a classified error, or a run that keeps the model's promises and can go over the wire.
func fuzz(f *testing.F, name string, seeds ...string) {
	for _, sample := range samples {
		if sample.name == name {
			seeds = append(seeds, contents(f, sample.path))
		}
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), text, 0o600))
		run, err := Read(t.Context(), Source{Folder: folder})
		if err != nil {
			require.False(t, fault.Is(err, fault.Internal), "%v", err)
			return
		}
		checkShape(t, run)
		for _, metric := range run.availableMetrics() {
			got := report(t, run, Query{Metric: metric.Name})
			comparison, err := Compare(got, got)
			require.NoError(t, err)
			_, err = json.Marshal([]any{got, comparison})
			require.NoError(t, err)
		}
	})
}

func FuzzTAU(f *testing.F) {
	fuzz(f, "profile.0.0.0", tauFile("TIME", counted("a => b", 1),
		`"a => b => c [{f} {1,0}]" 1 0 1 1 0 GROUP="TAU_CALLPATH"`))
}

func FuzzTAUMerged(f *testing.F) {
	fuzz(f, "tauprofile.xml", `<profile_xml><thread id="t" node="0" context="0" thread="0"></thread>
<definitions thread="t"><metric id="0"><name>TIME</name></metric><event id="0"><name><![CDATA[a]]></name></event>
<event id="1"><name>a =&gt; b</name><group>TAU_CALLPATH</group></event></definitions>
<profile thread="t"><interval_data metrics="0">
0 1 1 2 3
1 1 0 1 1
</interval_data></profile></profile_xml>
`)
}

func FuzzCallgrind(f *testing.F) { fuzz(f, "callgrind.out.0", callgrindParts) }

func FuzzGprof(f *testing.F) {
	fuzz(f, "gprof.0.txt", "Call graph\nindex % time self children called name\n"+
		"[1] 9.0 1.00 2.00 1+2 f (a.c:1) [1]\n 1.00 1.00 1/2 g [2]\n-----\n")
}

func FuzzPerf(f *testing.F) {
	fuzz(f, "perf.0.txt", "a 1/2 [000] 1.0: 5 cycles:\n\t1 f+0x1 (a)\n  a.c:1\n\t2 g (b)\n\na 3 faults: 1 f (a)\n",
		"# slipway perf 1\nprocess\t1\nevent\te\nfunction\t1\to\tf\t1\tn\nstack\t1\te\t5\t1 1\nend\n")
}
