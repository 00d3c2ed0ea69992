package description

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
)

// moduleName is strict because module systems evaluate their own output, names included.
var moduleName = regexp.MustCompile(`^[\w/][\w.+:@=/-]*$`)

// Check reports the mistakes that can be seen without a manager.
func (d *Description) Check() fault.Problems {
	problems := slices.Concat(d.checkText(), d.checkCombinations(), d.Resources.Check().Under("resources"), d.checkEnv())
	problems = append(problems, d.checkAllocation()...)
	for i, name := range d.Modules {
		if !moduleName.MatchString(name) {
			problems.Add(fmt.Sprintf("modules[%d]", i),
				"%.60q is not the name of one module, such as gcc/12; shell code goes in setup", name)
		}
	}
	if d.Build != nil {
		problems = append(problems, d.Build.check().Under("build")...)
	}
	if _, err := ParseArray(d.Array); err != nil {
		problems.Add("array", "%v", err)
	}
	if _, err := ParseArray(d.WholeArray); err != nil {
		problems.Add("wholeArray", "%v", err)
	}
	return problems
}

func (d *Description) checkEnv() (problems fault.Problems) {
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		switch {
		case !shell.IsVariableName(name):
			problems.Add("env."+name, "a variable's name may hold only letters, digits and _, and cannot start with a digit")
		case strings.HasPrefix(name, "slipway_"):
			problems.Add("env."+name, "names that start with slipway_ belong to the job script")
		case name == "PWD":
			problems.Add("env.PWD", "is the folder that the program runs in; give cwd instead")
		}
	}
	return problems
}

func (d *Description) checkText() (problems fault.Problems) {
	check := func(key, text string) {
		if strings.Contains(text, "\x00") {
			problems.Add(key, "cannot hold a NUL character")
		}
	}
	document.Walk(d, func(key string, value any) {
		switch text := value.(type) {
		case *string:
			check(key, *text)
		case *document.Lines:
			check(key, string(*text))
		}
	})
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		check("env."+name, d.Env[name])
	}
	return problems
}

func (d *Description) checkCombinations() (problems fault.Problems) {
	if !d.hasWork() {
		problems.Add("program", "is required, or else script, scriptText or build.only")
	}
	if d.Program != "" && d.IsScript() {
		problems.Add("program", "cannot be given together with script or scriptText")
	}
	if d.Script != "" && d.ScriptText != "" {
		problems.Add("script", "cannot be given together with scriptText")
	}
	if d.IsScript() && d.Launcher != "" && !d.RefusesLauncher() {
		problems.Add("launcher", "a script starts its own ranks; give program instead")
	}
	if d.IsScript() && d.LabelOutput {
		problems.Add("labelOutput", "a script starts its own ranks, so Slipway cannot tag their lines; give program instead")
	}
	if d.IsScript() && len(d.Wrapper) > 0 {
		problems.Add("wrapper", "a script starts its own ranks, so write the wrapper there; or give program instead")
	}
	if len(d.Wrapper) > 0 && d.Wrapper[0] == "" {
		problems.Add("wrapper[0]", "must name a command")
	}
	if d.Profile != nil && d.Debug != nil {
		problems.Add("debug", "cannot be given together with profile")
	}
	if d.Interactive && d.Array != "" {
		problems.Add("array", "an interactive job has one terminal, and cannot be an array")
	}
	if d.Interactive && d.Hold {
		problems.Add("hold", "an interactive job cannot be submitted held")
	}
	if d.Interactive && d.NamesStreams() {
		problems.Add("interactive", "the streams go to the terminal, so stdin, stdout and stderr cannot be given")
	}
	if d.Stdin != "" && d.Stdin != "/dev/null" && (d.Stdin == d.Stdout || d.Stdin == d.Stderr) {
		problems.Add("stdin", "is also an output, which would erase it")
	}
	return problems
}

// NamesStreams reports whether the launch has a file for any of its standard streams.
func (d *Description) NamesStreams() bool { return d.Stdin != "" || d.Stdout != "" || d.Stderr != "" }

// hasWork reports whether the launch has something to run, to build or to hold.
func (d *Description) hasWork() bool {
	return d.Program != "" || d.IsScript() || d.OnlyBuilds() || d.Allocation != nil
}

// checkPaths finds the paths that TOML's escapes have spoilt, as in "C:\temp".
func (d *Description) checkPaths() (problems fault.Problems) {
	paths := map[string]string{
		"program": d.Program,
		"script":  d.Script,
		"cwd":     d.Cwd,
		"stdin":   d.Stdin,
		"stdout":  d.Stdout,
		"stderr":  d.Stderr,
	}
	if d.Sync != nil {
		paths["sync.from"] = d.Sync.From
	}
	for remote, local := range d.SourceMap {
		paths["sourceMap."+remote] = local
	}
	for _, key := range slices.Sorted(maps.Keys(paths)) {
		problems = append(problems, document.CheckPath(key, paths[key])...)
	}
	return problems
}

// ExactlyOne reports whether one of several keys that exclude each other is given, and no other.
func ExactlyOne(given ...bool) bool {
	count := 0
	for _, is := range given {
		if is {
			count++
		}
	}
	return count == 1
}
