//go:build linux

package profile

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func shellIn(t *testing.T, folder, code string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", code)
	cmd.Dir = folder
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

const ordinaryFiles = `find . -name '*__*' -prune -o -type f -exec stat -c '%n %s %y' {} + | sort`

func TestTheOrdinaryBuildIsNeitherReusedNorTouched(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	st.Need(t, "cmake")
	for name, system := range map[string]struct{ ordinary, command, program, greeting string }{
		"make": {"make", "make -j2", "./heat", "warm"},
		"cmake": {
			"cmake -B build; make -C build", "mkdir -p build; cd build; cmake ..; make", "build/heat", "warm",
		},
		"cmake by hand":   {"cmake -B build -DGREETING=hot; make -C build", "cmake --build build", "build/heat", "hot"},
		"cmake in source": {"rm Makefile; cmake . -DGREETING=hot; make", "", "heat", "hot"},
		"cmake, unbidden": {"rm Makefile", "", "build/heat", "warm"},
		"no build system": {
			"rm Makefile CMakeLists.txt",
			`mpicc -Iinclude -DGREETING='"cold"' src/*.c src/*.cpp src/*.f90 -lstdc++`,
			"./a.out",
			"cold",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := st.NewHome(t).Serve()
			launch := heat(c.Home, "project", M{"tool": "gprof"}, M{"program": system.program, "args": []string{"10"}})
			if system.command != "" {
				launch["build"] = M{"command": system.command}
			}
			shellIn(t, c.Path("project"), system.ordinary)
			before := shellIn(t, c.Path("project"), ordinaryFiles)
			ran := st.Completes(c, launch)
			assert.Equal(t, system.greeting+" 1\n", ran.Stdout)
			assert.Regexp(t, `\n\+ /\S+ .*relax\.cpp.* -g -pg\n`, "\n"+ran.Build)
			all := reportOf(c, ran.Job.ID)
			assert.Equal(t, []float64{10, 10, 10}, []float64{
				all.region("step").Calls, all.region("relax").Calls, all.region("energy").Calls,
			})
			assert.Equal(t, c.Path("project/src/main.c"), all.region("step").File)
			assert.Equal(t, before, shellIn(t, c.Path("project"), ordinaryFiles))
		})
	}
}

func TestALaterLaunchFindsWhatWasBuilt(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	c := st.NewHome(t).Serve()
	c.Write("hello.c", st.GreeterSource)
	c.Write("gone.h", "")
	launch := M{"program": "./hello", "profile": M{"tool": "gprof"}}
	assert.Contains(t, c.Fail("invalid", "job/run", M{"launch": launch}).Message, "neither hello nor a Makefile")

	built := st.Completes(c, M{
		"profile": M{"tool": "gprof"},
		"build":   M{"only": true, "command": "make hello", "flags": `-DGREETING="one"`},
	})
	assert.Empty(t, built.Job.NativeID)
	assert.Empty(t, built.Stdout)
	c.Write("results.csv", "no reason to build")
	ran := st.Completes(c, launch)
	assert.Equal(t, "one\n", ran.Stdout)
	assert.Empty(t, ran.Build)

	// An edit counts even if it brings an old time along, as after a sync.
	c.Write("hello.c", strings.Replace(st.GreeterSource, "GREETING", `GREETING " edited"`, 1))
	require.NoError(t, os.Chtimes(c.Path("hello.c"), time.Time{}, time.Now().Add(-time.Hour)))
	require.NoError(t, os.Remove(c.Path("gone.h")))
	assert.Equal(t, "one edited\n", st.Completes(c, launch).Stdout)
	assert.NoFileExists(t, c.Path("Debug__gprof/gone.h"))
	otherFlags := st.With(launch, M{"build": M{"command": "make hello", "flags": `-DGREETING="two"`}})
	assert.Equal(t, "two edited\n", st.Completes(c, otherFlags).Stdout)

	c.Write("hello.c", "\nint main(void) { return x; }\n")
	for range 2 {
		failed := c.RunJob(launch).Job
		require.Equal(t, "build", failed.Reason, "the old program must not run")
		i := 0
		for failed.Messages[i].Severity != "error" {
			i++
		}
		assert.Equal(t, c.Path("hello.c"), failed.Messages[i].File)
		assert.Equal(t, 2, failed.Messages[i].Line)
	}
}

func TestTheMirrorHasWhatABuildNeeds(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	c := st.NewHome(t).Serve()
	c.Write("outside/far.h", "int far(void);\n")
	c.Write("outside/far.c", "int far(void) { return 7; }\n")
	c.Write("project/deep/odd \"name\"\n.h", "")
	c.Write("project/config.h", "ordinary")
	c.Write("project/main.c", "#include \"deep/up/far.h\"\nint main(void) { return far() - 7; }\n")
	c.Write("project/Makefile", "main: main.c\n\techo generated >config.h\n\t$(CC) -o $@ $< vendor.a\n\ttest -s mesh.dat\n")
	shellIn(t, c.Path("project"), "cc -c ../outside/far.c; ar rc vendor.a far.o; ln -s ../../outside deep/up; "+
		"ln -s deep near; truncate -s 1G mesh.dat; git init -q")
	st.Completes(c, M{"cwd": "project", "program": "./main", "profile": M{"tool": "gprof"}})
	assert.Equal(t, "ordinary", c.Read("project/config.h"))
	assert.FileExists(t, c.Path("project/Debug__gprof/near/odd \"name\"\n.h"))
	assert.NoFileExists(t, c.Path("project/Debug__gprof/far.o"))
	links := shellIn(t, c.Path("project/Debug__gprof"), "readlink near mesh.dat")
	assert.Equal(t, "deep\n"+c.Path("project/mesh.dat")+"\n", links)
	assert.NotContains(t, shellIn(t, c.Path("project"), "git status --short"), "Debug__")

	c.Write("project/Mine__gprof/notes", "mine")
	ran := c.RunJob(M{"cwd": "project", "program": "./main", "profile": M{"tool": "gprof", "configuration": "Mine"}})
	assert.Equal(t, "build", ran.Job.Reason)
	assert.Equal(t, "mine", c.Read("project/Mine__gprof/notes"))
	assert.Contains(t, ran.Build, "was not made by Slipway")
}

func TestABuildThatMissesTheToolSaysSo(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	c := st.NewHome(t).Serve()
	c.Write("empty.c", "int main(void) { return 0; }\n")
	launch := func(command string) M {
		return M{"program": "./empty", "build": M{"command": command}, "profile": M{"tool": "gprof"}}
	}
	compiler, _ := exec.LookPath("gcc")
	assert.Contains(t, fmt.Sprint(st.Completes(c, launch(compiler+" -o empty empty.c")).Job.Warnings), "have it use $CC")
	withCC := st.With(launch("$CC -o empty empty.c"), M{"env": M{"CC": compiler + " -std=c99"}})
	assert.Contains(t, st.Completes(c, withCC).Build, "+ "+compiler+" -pg -std=c99 -o empty empty.c")
	other := st.With(launch("cc empty.c"), M{"program": "./other"})
	refusal := c.Fail("invalid", "job/run", M{"launch": other}).Message
	assert.Contains(t, refusal, "has not made other in "+c.Path("Debug__gprof"))

	c.Write("Makefile", "CFLAGS = -fomit-frame-pointer\n")
	ran := c.RunJob(launch("make -B empty"))
	assert.Equal(t, "build", ran.Job.Reason)
	assert.Contains(t, ran.Build, "-fomit-frame-pointer cannot be combined with the -pg")
}

// twoParts makes a project whose program prints what its library returns, and returns a launch of it.
func twoParts(c *st.Client, makefile string) M {
	c.Write("main.c", "#include <stdio.h>\nint part(void);\nint main(void) { printf(\"%d\", part()); }\n")
	c.Write("lib/part.c", "#include \"part.h\"\nint part(void) { return N + M; }\n")
	c.Write("lib/part.h", "#define N 1\n")
	c.Write("Makefile", "CPPFLAGS = -DM=0\n"+makefile)
	return M{"program": "./main", "profile": M{"tool": "gprof"}}
}

func TestNoChangeLeavesAStaleProgram(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	c := st.NewHome(t).Serve()
	launch := twoParts(c, "main: main.o lib/part.o\n")
	held := c.Submit(st.With(launch, M{"hold": true})).ID
	assert.Empty(t, st.Completes(c, st.With(launch, M{"build": M{}})).Job.Warnings)
	c.Write("lib/part.h", "#define N 2\n")
	assert.Contains(t, c.Fail("conflict", "job/run", M{"launch": launch}).Message, "the waiting job "+held)
	launch["sync"] = M{"overwrite": true, "copy": false}
	assert.Equal(t, "2", st.Completes(c, launch).Stdout, "a header that make does not know")
	c.Write("Makefile", strings.Replace(c.Read("Makefile"), "M=0", "M=10", 1))
	assert.Equal(t, "12", st.Completes(c, launch).Stdout, "the Makefile")
	ran := st.Completes(c, st.With(launch, M{"build": M{"command": "make CPPFLAGS=-DM=20"}}))
	assert.Equal(t, "22", ran.Stdout, "the command")
	assert.NotContains(t, fmt.Sprint(reportOf(c, ran.Job.ID).Warnings), "built again")

	c.Do("job/release", M{"id": held})
	c.Wait(held)
	assert.Contains(t, fmt.Sprint(reportOf(c, held).Warnings), "Debug__gprof was built again while job "+held+" waited")

	shellIn(t, c.Dir, "make")
	assert.Contains(t, fmt.Sprint(st.Completes(c, launch).Job.Warnings), "./main is newer")
	require.NoError(t, os.Remove(c.Path("lib/part.h")))
	assert.NotEmpty(t, c.RunJob(launch).Build, "a source that has gone")
}

// gfortran leaves a module file as it is if it would not change.
func TestAModuleFromTheOrdinaryBuildHidesNoEdit(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	c := st.NewHome(t).Serve()
	c.Write("p.f90", "use m\nprint '(i0)', n\nend\n")
	c.Write("Makefile", "p: m.o p.o\n\tgfortran -o $@ $^\np.o: m.mod\nm.mod: m.o\n%.o: %.f90\n\tgfortran -c $<\n")
	for _, n := range []string{"1", "2"} {
		c.Write("m.f90", "module m\ninteger, parameter :: n = "+n+"\nend\n")
		shellIn(t, c.Dir, "make -B")
		assert.Equal(t, n+"\n", st.Completes(c, M{"program": "./p", "profile": M{"tool": "gprof"}}).Stdout)
	}
}

func TestTheToolsSharedLibrariesAreLoaded(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	c := st.NewHome(t).Serve()
	launch := twoParts(c, `main: main.o lib/libpart.so
	$(CC) -o $@ $< -Llib -lpart
lib/libpart.so: lib/part.c
	$(CC) $(CPPFLAGS) -fPIC -shared -o $@ $<
`)
	shellIn(t, c.Dir, "make CPPFLAGS=-DM=100")
	for range 2 {
		ran := st.Completes(c, st.With(launch, M{"env": M{"LD_LIBRARY_PATH": "lib"}}))
		assert.Equal(t, "1", ran.Stdout)
		assert.Empty(t, ran.Job.Warnings)
	}
}

func TestWhatIsNotBuiltForTheToolIsNamed(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	compiler, _ := exec.LookPath("cc")
	for want, example := range map[string]struct{ makefile, program string }{
		"gprof: lib/libpart.a;": {
			"main: main.o lib/libpart.a\nlib/libpart.a:\n\t$(MAKE) lib/part.o && ar rc $@ lib/part.o\n", "./main",
		},
		"gprof: lib/part.o;":      {"main: main.o lib/part.o\nlib/part.o: CC = " + compiler + "\n", "./main"},
		"-pthread is for threads": {"LDFLAGS = -pthread\nmain: main.o lib/part.o\n", "./main"},
		"./run is a script":       {"main: main.o lib/part.o\n", "./run"},
		"true is not within cwd":  {"main: main.o lib/part.o\n", "true"},
	} {
		c := st.NewHome(t).Serve()
		launch := st.With(twoParts(c, example.makefile), M{"program": example.program})
		shellIn(t, c.Dir, `make; printf '#!/bin/sh\n./main\n' >run; chmod +x run`)
		for range 2 {
			job := st.Completes(c, launch).Job
			assert.Contains(t, fmt.Sprint(job.Warnings), want)
			if strings.HasPrefix(want, "-pthread") {
				assert.Contains(t, fmt.Sprint(reportOf(c, job.ID).Warnings), want)
			}
		}
	}
}

func TestNoPathLeadsBackToTheOrdinaryBuild(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	c := st.NewHome(t).Serve()
	launch := twoParts(c, "main: main.o lib/part.o\n")
	shellIn(t, c.Dir, `make; ln -s "$PWD/lib" alias; truncate -s 5M big.mod big.inc table.bin`)
	before := shellIn(t, c.Dir, ordinaryFiles)
	outside := st.With(launch, M{"build": M{"command": "make -B -C .."}})
	assert.Contains(t, c.RunJob(outside).Build, "must not write over the ordinary one")
	st.Completes(c, st.With(launch, M{
		"build": M{"command": "make; echo >big.inc; echo >table.bin; make -B alias/part.o"},
	}))
	assert.Len(t, c.Read("table.bin"), 5<<20)
	assert.Equal(t, before, shellIn(t, c.Dir, ordinaryFiles))
}

type step struct {
	Role, Cwd, Input string
	Argv             []string
	Env              map[string]string
}

type resolved struct {
	Build, Processes []step
	Compilers        map[string]struct{ Compile, Link []string }
	Data             string
	Warnings         []string
}

func resolve(c *st.Client, launch M) resolved {
	return st.Call[resolved](c, "launch/resolve", M{"launch": launch})
}

func TestAClientCanRunWhatIsResolved(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	c := st.NewHome(t).Serve()
	steps := resolve(c, heat(c.Home, "my project", M{"tool": "gprof"}, M{"args": []string{"10"}}))
	assert.NoDirExists(t, c.Path("my project/Debug__gprof"))
	left, _ := filepath.Glob(filepath.Join(c.State, "jobs/.*"))
	assert.Empty(t, left)
	for _, s := range append(steps.Build, steps.Processes...) {
		cmd := exec.Command(s.Argv[0], s.Argv[1:]...)
		cmd.Dir, cmd.Stdin, cmd.Env = s.Cwd, strings.NewReader(s.Input), os.Environ()
		for name, value := range s.Env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%v: %s", s.Argv, output)
	}
	all := st.Call[report](c, "profile/report", M{
		"path":      steps.Data,
		"sourceMap": M{c.Path("my project/Debug__gprof"): "my project"},
	})
	assert.Equal(t, []int{0, 1}, all.ranks())
	assert.Equal(t, 10.0, all.region("relax").Calls)
	assert.Equal(t, c.Path("my project/src/relax.cpp"), all.region("relax").File)

	plain := resolve(c, M{"program": "./a.out", "args": []string{"$x"}, "launcher": "mpirun", "resources": M{"ranks": 3}})
	assert.Equal(t, []step{}, plain.Build)
	assert.Equal(t, c.Dir, plain.Processes[0].Cwd)
	assert.Equal(t, []string{"mpirun", "-np", "3", "./a.out", "$x"}, plain.Processes[0].Argv)
}

func TestCXpaIsRendered(t *testing.T) {
	t.Parallel()
	c := st.NewHome(t).Serve()
	launch := M{
		"program": "./a.out",
		"build":   M{"command": "mkdir -p obj && cmake -DCMAKE_C_COMPILER=cc -G Ninja . && make CC=cc -p && f90 +O3 a.f"},
		"profile": M{"tool": "cxpa", "display": "desk:0"},
	}
	under := resolve(c, launch)
	assert.Equal(t, [][]string{{"FC", "-c", "...", "+pa"}, {"FC", "+pa", "..."}}, [][]string{
		under.Compilers["fortran"].Compile, under.Compilers["fortran"].Link,
	})
	assert.Equal(t, []string{"cxpa", "./Debug__cxpa/a.out"}, under.Processes[0].Argv)
	assert.Equal(t, "desk:0", under.Processes[0].Env["DISPLAY"])

	outside := resolve(c, st.With(launch, M{"profile": M{
		"tool":    "cxpa",
		"method":  "cxoi",
		"objects": []string{"a.o", "lib/b.a"},
		"run":     "outside",
	}}))
	assert.Equal(t, [][]string{
		{"cxoi", "../a.o", "-o", "a.o"},
		{"cxoi", "../lib/b.a", "-o", "lib/b.a"},
		{"CC", "-c", "..."},
		{"CC", "+pa", "..."},
		{"./Debug__cxpa/a.out"},
	},
		[][]string{
			outside.Build[1].Argv,
			outside.Build[2].Argv,
			outside.Compilers["c"].Compile,
			outside.Compilers["c"].Link,
			outside.Processes[0].Argv,
		})

	for _, flag := range []string{"-p", "-G", "+O4", "+Oall"} {
		for key, change := range map[string]M{
			"build.flags": {"build": M{"flags": "-g " + flag}}, "env.FFLAGS": {"env": M{"FFLAGS": flag}},
			"build.command": {"build": M{"command": "touch built; make CFLAGS='-g " + flag + "'"}},
		} {
			problem := c.Fail("invalid", "job/submit", M{"launch": st.With(launch, change)}).Data.Problems[0]
			want := "launch." + key + ": " + flag + " cannot be combined with the +pa that CXpa needs"
			assert.Equal(t, want, problem.Key+": "+problem.Message)
		}
	}
	assert.NoDirExists(t, c.Path("Debug__cxpa"))
}

func TestMistakesInAProfileTable(t *testing.T) {
	t.Parallel()
	c := st.NewHome(t).Serve()
	for want, launch := range map[string]M{
		`launch.profile.tool: .*nearest is "gprof"`: {"program": "x", "profile": M{"tool": "gporf"}},
		`launch.profile.tool: slurm is a scheduler`: {"program": "x", "profile": M{"tool": "slurm"}},
		`launch.profile.callpath: .*"callPaths"`:    {"program": "x", "profile": M{"Tool": "TAU", "callpath": true}},
		`launch.profile.routines: item 1 must be`: {
			"program": "x",
			"profile": M{"tool": "tau", "routines": []string{"a'; touch b"}},
		},
		`launch.profile.objects: must name`: {
			"program": "x",
			"profile": M{"tool": "cxpa", "method": "cxoi"},
		},
		`launch.profile: a script starts its own program`: {"scriptText": "true", "profile": M{"tool": "perf"}},
	} {
		assert.Regexp(t, want, c.Fail("invalid", "job/submit", M{"launch": launch}).Message)
	}
	c.Define("absent", "extends = 'callgrind'\ncommands.check.argv = ['no-such-valgrind']")
	refused := c.Fail("unsupported", "job/submit", M{"launch": M{"program": "true", "profile": M{"tool": "absent"}}})
	assert.Regexp(t, `(?s)no-such-valgrind is not found.*Load Valgrind`, refused.Message)
	assert.Empty(t, c.Wait(refused.Data.Job).NativeID)
}

func TestAProfilersBuildIsKeptUntilItsJobEnds(t *testing.T) {
	needProfiler(t, "gprof")
	c := st.Serve(t)
	source := "#include <stdio.h>\n#include <unistd.h>\nint %s(void) { return puts(__func__); }\n" +
		"int main(void) { while (access(\"go\", F_OK)) usleep(50000); %[1]s(); }\n"
	c.Write("project/main.c", fmt.Sprintf(source, "first"))
	ordinary := M{"cwd": "project", "program": "./main", "build": M{"command": "cc -o main main.c"}}
	profiled := st.With(ordinary, M{"profile": M{"tool": "gprof"}})
	running := c.Submit(profiled).ID
	c.Do("job/wait", M{"id": running, "until": "running"})

	c.Write("project/main.c", fmt.Sprintf(source, "second"))
	assert.Contains(t, c.Fail("conflict", "job/submit", M{"launch": profiled}).Message, "being profiled in job "+running)
	buildOnly := st.With(ordinary, M{"build": M{"command": "cc -o main main.c", "only": true}})
	assert.Equal(t, "completed 0", c.RunJob(buildOnly).Job.End())
	isolated := c.Submit(st.With(profiled, M{"sync": M{"isolate": true, "copy": false}})).ID
	for id, function := range map[string]string{running: "first", isolated: "second"} {
		c.Write(st.CwdOf(c, id)+"/go", "")
		c.Wait(id)
		report := c.Run("report", "--json", id).Stdout
		assert.Contains(t, report, `"`+function+`"`)
		assert.Contains(t, report, `"`+c.Path("project/main.c")+`"`)
	}
}
