package reports

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/launch/internal/sourcemap"
	"slipway/resourcemgr"
)

// The recordings in testdata are of testdata/programs/memory.c, on two ranks of Open MPI 4.1, under gcc 12 and
// Valgrind 3.19. The program was built in cwd as src/memory.c, with the faults leak, send, stale, unset and signed.
const cwd = "/scratch/ada/solver"

// newRun returns a run of two ranks in an empty folder, whose project is in another.
func newRun(t testing.TB, tool string) Run {
	definition, err := definitions.NewCatalog(nil).LoadKind("tool", tool, definitions.Profiler)
	require.NoError(t, err)
	return Run{
		Tool:    tool,
		Checker: definition.Checker,
		Folder:  t.TempDir(),
		Ranks:   2,
		Sources: Sources{Cwd: cwd, Paths: sourcemap.Map{cwd: t.TempDir()}},
	}
}

func recorded(t testing.TB, tool string) Run {
	run := newRun(t, tool)
	require.NoError(t, os.CopyFS(run.Folder, os.DirFS("testdata/"+tool)))
	return run
}

// fileOf returns the path and the text of the one file that a rank has of a kind.
func fileOf(t testing.TB, run Run, kind string, rank int) (string, []byte) {
	names, _ := filepath.Glob(filepath.Join(run.Folder, fmt.Sprintf("%s.%d.*", kind, rank)))
	require.Len(t, names, 1)
	text, err := os.ReadFile(names[0])
	require.NoError(t, err)
	return names[0], text
}

func write(t testing.TB, name, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
}

// written returns a run of one rank with this report.
func written(t testing.TB, tool, report string) Run {
	run := newRun(t, tool)
	run.Ranks = 1
	write(t, run.Folder+"/started.0.7", cwd+"/solver\n")
	write(t, run.Folder+"/report.0.7", report)
	return run
}

func read(t testing.TB, run Run) resourcemgr.Checked {
	checked, err := Read(t.Context(), run)
	require.NoError(t, err)
	return checked
}

// outlines gives each finding as a line, with the lines of the program in its stacks.
func outlines(checked resourcemgr.Checked) (all []string) {
	lines := func(stack []resourcemgr.Frame) (numbers []int) {
		for _, call := range stack {
			if call.File != "" {
				numbers = append(numbers, call.Line)
			}
		}
		return numbers
	}
	for _, m := range checked.Messages {
		text := fmt.Sprintf("%s %s %v %s", m.Ranks, m.Severity, lines(m.Stack), m.Message)
		for _, related := range m.Related {
			text += fmt.Sprintf("; %s %v", related.Message, lines(related.Stack))
		}
		all = append(all, text)
	}
	return all
}

func TestRecordedFaultsAreMergedWithoutMPIsOwn(t *testing.T) {
	for tool, want := range map[string][]string{
		"asan": {
			"0 error [28] heap-buffer-overflow: READ of size 408, 0 bytes to the right of 400-byte region, in MPI_Send" +
				"; allocated [9 25]",
			"0-1 error [34] heap-use-after-free: READ of size 4, 200 bytes inside of 400-byte region" +
				"; freed [33]; allocated [9 25]",
			"0-1 warning [13 23] leak of 5 bytes",
		},
		"ubsan": {"0-1 error [35] signed integer overflow: 2 + 2147483646 cannot be represented in type 'int'"},
		"memcheck": {
			"0 error [28] Invalid read of size 2, at an address that is 0 bytes after a block of size 400, in MPI_Send" +
				"; allocated [9 25]",
			"0-1 error [30] Conditional jump or move depends on uninitialised value(s); left unset [9 25]",
			"0-1 error [34] Invalid read of size 4, at an address that is 200 bytes inside a block of size 400 free'd" +
				"; freed [33]; allocated [9 25]",
			"0-1 warning [13 23] leak of 5 bytes",
		},
	} {
		t.Run(tool, func(t *testing.T) {
			run := recorded(t, tool)
			checked := read(t, run)
			assert.Equal(t, want, outlines(checked))
			assert.Equal(t, resourcemgr.CheckErrors, checked.State)
			assert.Empty(t, checked.Notes)
			for _, m := range checked.Messages {
				assert.Equal(t, filepath.Join(run.Sources.Paths[cwd], "src/memory.c"), m.File)
			}
		})
	}
}

func TestRanksBeyondTheLaunchsAreReadToo(t *testing.T) {
	run := recorded(t, "ubsan")
	run.Ranks = 1
	assert.Equal(t, "0-1", read(t, run).Messages[0].Ranks)
}

func TestAReportThatIsCutAnywhereKeepsItsEarlierFindingsAndSaysSo(t *testing.T) {
	for tool, end := range map[string]string{"asan": "exit stats:", "memcheck": "</valgrindoutput>"} {
		run := recorded(t, tool)
		name, text := fileOf(t, run, "report", 1)
		whole := outlines(read(t, run))
		stale := bytes.Index(text, []byte("leak"))
		if tool == "memcheck" {
			stale = bytes.Index(text, []byte("FINISHED"))
		}
		last := bytes.Index(text, []byte(end)) + len(end) - 1
		for size := last; size > 200; size = size * 7 / 8 {
			write(t, name, string(text[:size]))
			checked := read(t, run)
			require.Len(t, checked.Notes, 1, size)
			require.Contains(t, checked.Notes[0], "rank 1: "+tool+" did not finish", size)
			if size > stale {
				require.Contains(t, outlines(checked), whole[len(whole)-2], size)
			}
		}
	}
}

const (
	asanEnd  = "AddressSanitizer exit stats:\n"
	xmlStart = "<?xml version=\"1.0\"?>\n<valgrindoutput><protocoltool>memcheck</protocoltool>\n"
	xmlEnd   = "<status><state>FINISHED</state></status></valgrindoutput>\n"
)

func TestOnlyARunThatWasCheckedToItsEndIsClean(t *testing.T) {
	remove := func(name string) func(*Run) {
		return func(r *Run) { require.NoError(t, os.RemoveAll(filepath.Join(r.Folder, name))) }
	}
	for _, test := range []struct {
		tool, report string
		change       func(*Run)
		note         string
	}{
		{"asan", asanEnd, nil, ""},
		{"ubsan", "", remove("report.0.7"), ""},
		{"memcheck", xmlStart + "<args><arg>caf\xe9\x01</arg></args>" + xmlEnd, nil, ""},
		{"asan", "", remove("report.0.7"), "rank 0: asan did not finish"},
		{"asan", "==7==LeakSanitizer has encountered a fatal error.\n", nil, "finish: LeakSanitizer has encountered"},
		{"asan", asanEnd, func(r *Run) { r.Ranks = 4 }, "ranks 1-3: asan did not start"},
		{"asan", asanEnd, func(r *Run) { r.CutShort = "the job is cancelled" }, "the job is cancelled"},
		{"ubsan", "", remove("."), "rank 0: ubsan did not start"},
		{"ubsan", "\x00\x01", nil, "rank 0: the report cannot be read: it is not a sanitizer's"},
		{"memcheck", "", nil, "rank 0: memcheck did not finish"},
		{"memcheck", xmlStart + "</valgrindoutput>", nil, "rank 0: memcheck did not finish"},
		{"memcheck", "==7== All heap blocks were freed\n", nil, "it is not Valgrind's XML"},
		{"memcheck", xmlStart + "<error></stack>" + xmlEnd, nil, "cannot be read: XML syntax error on line 3"},
		{"memcheck", strings.Replace(xmlStart, "memcheck", "drd", 1) + xmlEnd, nil, "not memcheck's, but that of drd"},
		{"asan", asanEnd, func(r *Run) { require.NoError(t, os.Truncate(r.Folder+"/report.0.7", maxFile+1)) }, "32 MiB"},
		{"ubsan", "", func(r *Run) {
			remove("report.0.7")(r)
			write(t, r.Folder+"/started.0.7", "/bin/true\ntrue was not built with it\n")
		}, "rank 0: true was not built with it"},
		{"asan", "", func(r *Run) {
			remove("report.0.7")(r)
			write(t, r.Folder+"/report.0.8", asanEnd)
		}, "rank 0: asan did not finish"},
	} {
		run := written(t, test.tool, test.report)
		if test.change != nil {
			test.change(&run)
		}
		checked := read(t, run)
		if test.note == "" {
			assert.Equal(t, resourcemgr.CheckClean, checked.State, checked.Notes)
			continue
		}
		assert.Equal(t, resourcemgr.CheckIncomplete, checked.State, test.note)
		require.Len(t, checked.Notes, 1, test.note)
		assert.Contains(t, checked.Notes[0], test.note)
	}
}

// calls makes a stack of words such as "main:7" for the program, and "PMPI_Send@libmpi.so.40" for a library.
func calls(words string) (stack []frame) {
	for word := range strings.FieldsSeq(words) {
		call := frame{object: cwd + "/solver", file: cwd + "/a.c"}
		if function, library, isLibrary := strings.Cut(word, "@"); isLibrary {
			call = frame{object: "/lib/" + library, function: function}
		} else {
			_, _ = fmt.Sscanf(strings.Replace(word, ":", " ", 1), "%s %d", &call.function, &call.line)
		}
		stack = append(stack, call)
	}
	return stack
}

func TestAProgramThatMemcheckDidNotFollowIsToldOf(t *testing.T) {
	const whole = "<valgrindoutput><status><state>FINISHED</state></status></valgrindoutput>"
	run := written(t, "memcheck", whole)
	write(t, run.Folder+"/report.0.8", whole)
	assert.Empty(t, read(t, run).Notes, "a child that was checked to its end")

	write(t, run.Folder+"/report.0.9", "<valgrindoutput><status><state>RUNNING</state></status>")
	own := read(t, run).Check
	assert.Equal(t, resourcemgr.CheckClean, own.State)
	assert.Equal(t, []string{"rank 0: the program started another, which memcheck does not check"}, own.Notes)

	write(t, run.Folder+"/started.0.7", "/apps/coreutils/bin/timeout\n")
	starter := read(t, run).Check
	assert.Equal(t, resourcemgr.CheckIncomplete, starter.State)
	assert.Equal(t, []string{"rank 0: timeout started another program, which memcheck does not check"}, starter.Notes)
}

func TestWhatIsMPIsOwn(t *testing.T) {
	const (
		send     = "memcpy@libc.so PMPI_Send@libmpi.so.40 main:9"
		byUser   = "malloc@libc.so main:3"
		byMPI    = "malloc@libc.so PMPI_Init@libmpi.so.40 main:2"
		finalize = "f@libmpi.so.40 PMPI_Finalize@libmpi.so.40 main:20"
	)
	run := newRun(t, "memcheck")
	j := judge{program: cwd + "/solver", libraries: run.Checker.Libraries, sources: &run.Sources}
	for _, test := range []struct {
		name          string
		class         class
		stack, origin string
		isNoise       bool
	}{
		{"MPI's leak", leak, byMPI, "", true},
		{"a leak of its thread", leak, "malloc@libc.so f@libnl.so start_thread@libc.so", "", true},
		{"a leak through another library", leak, "malloc@libc.so H5Fopen@libhdf5.so main:3", "", false},
		{"a leak of a callback", leak, "malloc@libc.so sum:5 PMPI_Reduce@libmpi.so.40 main:9", "", false},
		{"memory that MPI gave the user", leak, "malloc@libc.so PMPI_Alloc_mem@libmpi.so.40 main:3", "", false},
		{"a leak without a caller", leak, "malloc@libc.so", "", false},
		{"a library with a name like MPI's", leak, "malloc@libc.so f@libmpitools.so main:3", "", false},
		{"unset data that is sent", unsetValue, send, byUser, false},
		{"padding in MPI's header", unsetValue, send, byMPI, true},
		{"data that came by RDMA", unsetValue, "main:10", byMPI, true},
		{"an unset value of no origin", unsetValue, "main:10", "", false},
		{"a wild pointer that is sent", badOperation, send, "", false},
		{"a handle that was freed", badOperation, send, byMPI, false},
		{"a slip in MPI_Finalize", badOperation, finalize, byMPI, true},
		{"a buffer that was freed while in flight", badOperation, finalize, byUser, false},
		{"a slip in MPI's thread", badOperation, "f@libpmix.so.2 start_thread@libc.so", "", true},
	} {
		f := finding{class: test.class, stack: calls(test.stack)}
		if test.origin != "" {
			f.earlier = []event{{map[class]string{unsetValue: leftUnset}[test.class], calls(test.origin)}}
		}
		assert.Equal(t, test.isNoise, j.isNoise(f), test.name)
	}
}

func asanFrame(function, file string, line int) string {
	return fmt.Sprintf("#0\t%s/solver\t%s\t%s\t%d\n", cwd, function, file, line)
}

func TestFindingsAreBoundedAndErrorsComeFirst(t *testing.T) {
	var report strings.Builder
	for line := range 60 {
		report.WriteString("Direct leak of 8 byte(s) in 1 object(s) allocated from:\n" + asanFrame("f", "a.c", line+1))
	}
	report.WriteString("==7==ERROR: AddressSanitizer: stack-overflow on address 0x7ffc (pc 0x55 T0)\n")
	report.WriteString(strings.Repeat(asanFrame(strings.Repeat("é", 5000), "a.c", 99), 250) + asanEnd)
	checked := read(t, written(t, "asan", report.String()))

	assert.Equal(t, "asan found 1 error and 60 leaks", checked.Summary)
	assert.Equal(t, []string{"the list leaves out 11 findings, since it holds at most 50"}, checked.Notes)
	require.Len(t, checked.Messages, maxFindings)
	first := checked.Messages[0]
	assert.Equal(t, "stack-overflow", first.Message)
	assert.Len(t, first.Stack, maxFrames)
	assert.Len(t, first.Stack[0].Function, maxText+len("..."))
}

func TestTheAllocatablesOfFortransMainProgramAreNoLeaks(t *testing.T) {
	const lost = "Direct leak of 40 byte(s) in 1 object(s) allocated from:\n"
	main := asanFrame("solve", "a.f90", 7) + asanFrame("main", "a.f90", 10)
	checked := read(t, written(t, "asan", lost+main+asanEnd))
	assert.Equal(t, resourcemgr.CheckClean, checked.State)
	assert.Empty(t, checked.Messages)
	assert.Contains(t, checked.Notes[0], "1 allocation there")

	checked = read(t, written(t, "asan", lost+asanFrame("lose", "a.f90", 20)+main+asanEnd))
	assert.Equal(t, []string{"0 warning [20 7 10] leak of 40 bytes"}, outlines(checked))
}

func TestARelativePathIsFoundInTheProject(t *testing.T) {
	run := written(t, "ubsan", "mesh/a.c:4:9: runtime error: division by zero\n"+asanFrame("f", "<null>", 0))
	project := run.Sources.Paths[cwd]
	for _, name := range []string{"lib/mesh/a.c", "lib/solver/a.c", "Debug__ubsan/lib/mesh/a.c"} {
		write(t, filepath.Join(project, name), "")
	}
	m := read(t, run).Messages[0]
	assert.Equal(t, []any{filepath.Join(project, "lib/mesh/a.c"), 4, 9}, []any{m.File, m.Line, m.Column})
}

func TestOtherKindsOfErrors(t *testing.T) {
	at := asanFrame("f", "a.c", 5)
	for report, want := range map[string]string{
		"==7==ERROR: AddressSanitizer: attempting double-free on 0x602000000010 in thread T0:\n" + at +
			"freed by thread T0 here:\n" + asanFrame("f", "a.c", 4) +
			"Thread T1 created by T0 here:\n" + asanFrame("main", "a.c", 9): "attempting double-free; freed [4]",
		"==7==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000010 (pc 0x55 bp 0x7f sp 0x7f T0)\n" +
			"==7==The signal is caused by a READ memory access.\n" + at: "SEGV, caused by a READ memory access",
		"==7==ERROR: AddressSanitizer: stack-buffer-overflow on address 0x7ffc at pc 0x55\n" + at +
			"Address 0x7ffc is located in stack of thread T0 at offset 48 in frame\n" + asanFrame("f", "a.c", 2) +
			"    [32, 48) 'u' (line 3) <== Memory access at offset 48 overflows this variable\n": "stack-buffer-overflow" +
			", which overflows 'u'; declared [2]",
	} {
		assert.Equal(t, []string{"0 error [5] " + want}, outlines(read(t, written(t, "asan", report))))
	}

	inMPI := "==7==ERROR: AddressSanitizer: SEGV on unknown address (pc 0x7f bp 0x7f sp 0x7f T0)\n" +
		"#0\t/lib/libmpi.so.0\tPMPI_Init\t<null>\t0\n" + at
	assert.Equal(t, []string{"0 error [5] SEGV, in MPI_Init"}, outlines(read(t, written(t, "asan", inMPI))))

	signal := xmlStart + "<fatal_signal><signame>SIGFPE</signame><sicode>1</sicode><event>Integer divide by zero</event>" +
		"<stack><frame><dir>" + cwd + "</dir><file>a.c</file><line>5</line></frame></stack></fatal_signal>"
	checked := read(t, written(t, "memcheck", signal))
	assert.Equal(t, []string{"0 error [5] SIGFPE: Integer divide by zero"}, outlines(checked))
}

// fuzz holds a parser to the bounds of findings, and to the rule that a report without its end is not finished.
func fuzz(f *testing.F, tool, end string, parse func([]byte, func(finding)) (report, error)) {
	run := recorded(f, tool)
	_, text := fileOf(f, run, "report", 0)
	f.Add(text[:8000])
	f.Add([]byte(xmlStart + xmlEnd + "a.c:1:2: runtime error: x\n" + asanEnd))
	f.Fuzz(func(t *testing.T, text []byte) {
		sources := run.Sources
		j := judge{program: cwd + "/asan", libraries: run.Checker.Libraries, sources: &sources}
		var merged merger
		result, _ := parse(text, func(found finding) { merged.add(0, j.weigh(found)) })
		require.True(t, !result.finished || bytes.Contains(text, []byte(end)))
		messages, omitted := merged.messages()
		require.GreaterOrEqual(t, omitted, 0)
		for _, m := range messages {
			require.Equal(t, "0", m.Ranks)
			require.LessOrEqual(t, len(m.Stack), maxFrames)
			require.Less(t, len(m.Message), 3*maxText)
		}
	})
}

func FuzzSanitizer(f *testing.F) { fuzz(f, "asan", "exit stats", parseSanitizer) }

func FuzzValgrind(f *testing.F) { fuzz(f, "memcheck", "valgrindoutput", parseValgrind) }
