package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sync/errgroup"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/instrument"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// setup settles which variant of its tool a launch uses, what is built, and which program then runs.
type setup struct {
	*Service
	*Description
	// tool may be nil. host is nil if it is not to be asked, and cwd is then unknown.
	tool *tool
	site *resourcemgr.Site
	host *resourcemgr.JobHost
	cwd  string
	// onlyLooks is whether nothing is going to run, so that the tool need not work.
	onlyLooks bool
	progress  Progress

	found    findings
	warnings []string
}

func (u *setup) warn(format string, args ...any) {
	u.warnings = append(u.warnings, fmt.Sprintf(format, args...))
}

// caveat warns of something that bears on the profile's numbers.
func (u *setup) caveat(format string, args ...any) {
	u.warn(format, args...)
	u.found.Caveats = append(u.found.Caveats, fmt.Sprintf(format, args...))
}

func (u *setup) variables(variant string) definitions.Variables {
	return u.toolVariables(u.Description, u.site, variant)
}

// decide returns the build that is needed, whose Build is nil if there is none.
func (u *setup) decide(ctx context.Context) (building, error) {
	if u.tool == nil {
		return building{Build: u.Build}, nil
	}
	variants, err := u.variants(ctx)
	if err != nil {
		return building{}, err
	}
	var folders []string
	for _, variant := range variants {
		recipe, err := u.recipe(variant, &Build{})
		if err != nil {
			return building{}, err
		}
		folders = append(folders, recipe.Folder)
	}
	project, err := u.survey(ctx, folders...)
	if err != nil {
		return building{}, err
	}
	// Without a build of its own, a launch takes the variant that was built before.
	chosen := 0
	if u.Build == nil {
		chosen = max(0, slices.IndexFunc(project.Builds, func(earlier instrument.Earlier) bool { return earlier.HasProgram }))
	}
	u.found = findings{Variant: variants[chosen], Paths: u.sourcePaths(u.site, u.cwd, project.Resolved, folders[chosen])}
	if err := u.install(ctx); err != nil || folders[chosen] == "" {
		return building{Build: u.Build}, err
	}
	return u.choose(project, project.Builds[chosen])
}

// variants returns those that fit, the best first; or a single empty name if the tool has none.
func (u *setup) variants(ctx context.Context) ([]string, error) {
	variables := u.variables("")
	scope, err := u.tool.scope(variables)
	if err != nil {
		return nil, err
	}
	wish, err := scope.Wish()
	if err != nil || wish == nil {
		return []string{""}, err
	}
	if u.host == nil {
		u.warn("profile: %s stands for the variant of %s that is found on the host", unknownVariant, u.tool.Name)
		return []string{unknownVariant}, nil
	}
	installed, err := u.ask(ctx, u.host, u.tool, variables, definitions.ListVariants)
	if err != nil {
		return nil, err
	}
	names, err := wish.Choose(installed)
	if err != nil {
		return nil, fault.At("launch."+u.tool.key, "of %s on %s, %v", u.tool.Name, u.site.Where(), err)
	}
	return names, nil
}

// install makes sure that the tool works, and gives the job its files.
func (u *setup) install(ctx context.Context) error {
	variables := u.variables(u.found.Variant)
	scope, err := u.tool.scope(variables)
	if err != nil {
		return err
	}
	files, errFiles := scope.Files()
	if u.found.Missing, u.found.Viewer, err = scope.Advice(); err != nil || errFiles != nil || u.host == nil || u.onlyLooks {
		return cmp.Or(err, errFiles)
	}
	var relays errgroup.Group
	if u.tool.debugs() && !u.onlyBuilds() {
		relays.Go(func() error { return u.installRelay(ctx, scope) })
	}
	_, err = u.ask(ctx, u.host, u.tool, variables, definitions.Check)
	if err = cmp.Or(err, relays.Wait()); err != nil || len(files) == 0 {
		return err
	}
	return u.host.Write(ctx, inFolder(jobscript.ToolFolder, files))
}

func (u *setup) installRelay(ctx context.Context, scope *definitions.Scope) error {
	parts, err := scope.Relay()
	if err != nil {
		return err
	}
	relays, err := installRelays(ctx, u.host, parts.Platform, u.progress)
	u.found.Relays, u.found.Protocol = relays, relay.Protocol
	return err
}

func (u *setup) recipe(variant string, b *Build) (*instrument.Recipe, error) {
	variables := u.variables(variant)
	recipe := &instrument.Recipe{Rules: &u.tool.Build, Inputs: u.buildInputs(u.site, b)}
	// The first round gives the folder, in which the second has its files.
	for range 2 {
		variables.Files = variables.Cwd + shell.Word("/"+recipe.Folder+"/"+instrument.Files)
		scope, err := u.tool.scope(variables)
		if err == nil {
			recipe.Files, err = scope.Files()
		}
		if err == nil {
			recipe.Instrumentation, err = scope.Instrumentation()
		}
		if err != nil {
			return nil, err
		}
	}
	memo, err := json.Marshal(Build{Command: b.Command, Flags: b.Flags})
	recipe.Memo = string(memo)
	return recipe, err
}

// inside returns the program's path within cwd, or "" if it is elsewhere.
func (u *setup) inside() string {
	name := shell.Path(u.Program).Text()
	if u.host != nil {
		name, _ = shell.Path(u.Program).Expand(u.getenv(u.site))
	}
	name = strings.TrimPrefix(path.Clean(name), path.Clean(cmp.Or(u.cwd, within(u.site.Home, u.Cwd).Text()))+"/")
	if name == "." || path.IsAbs(name) || strings.HasPrefix(name, "../") || strings.HasPrefix(name, "${") {
		return ""
	}
	return name
}

// survey takes a host that is not to be asked for one with a Makefile, and no earlier build.
func (u *setup) survey(ctx context.Context, folders ...string) (instrument.Project, error) {
	if u.host == nil {
		return instrument.Project{System: "make", Builds: make([]instrument.Earlier, len(folders))}, nil
	}
	var output strings.Builder
	err := shellOf(u.host)(ctx, instrument.Survey(u.cwd, u.inside(), folders), nil, &output)
	return instrument.ReadSurvey(output.String(), len(folders)), err
}

// choose decides between the launch's own build, an earlier one, a plain make, and none.
func (u *setup) choose(project instrument.Project, earlier instrument.Earlier) (building, error) {
	b, program := u.Build, u.inside()
	switch {
	case b != nil:
	case earlier.Memo != "" && program != "" && ((earlier.HasProgram && !earlier.IsScript) || !u.tool.Build.Optional):
		b = &Build{}
		if problems := document.DecodeJSON([]byte(earlier.Memo), b); len(problems) > 0 {
			return building{}, fault.At("launch.build", "is required, since the note of the earlier build is damaged")
		}
	case u.tool.Build.Optional:
		return building{}, nil
	case program == "" || project.System == "":
		if program != "" && strings.Contains(u.Program, "/") && !project.HasProgram {
			return building{}, fault.At("launch.build", "is required, since %s has neither %s nor a Makefile or CMakeLists.txt", u.cwd, program)
		}
		u.warn("build: there is none, and no Makefile or CMakeLists.txt to make %s, so it runs as it is and must have been built for %s", u.Program, u.tool.Name)
		return building{}, nil
	case project.System == "cmake":
		folder := "."
		if top, _, nested := strings.Cut(program, "/"); nested && strings.Contains(strings.ToLower(top), "build") {
			folder = shellescape.Quote(top)
		}
		b = &Build{Command: document.Lines(fmt.Sprintf("cmake -S . -B %[1]s\ncmake --build %[1]s", folder))}
	default:
		b = &Build{}
	}
	recipe, err := u.recipe(u.found.Variant, b)
	if err != nil {
		return building{}, err
	}
	if program != "" {
		u.found.Program = "./" + path.Join(recipe.Folder, program)
	}
	if u.Build == nil && earlier.HasProgram && !earlier.Stale && earlier.Signature == recipe.Signature() {
		if earlier.Outdone {
			u.caveat("program: %s runs, as its earlier build left it, though %s is newer; if that has other options, give them in build", u.found.Program, u.Program)
		}
		u.adopt(recipe.Folder, earlier)
		return building{}, nil
	}
	return building{Build: b, recipe: recipe}, nil
}

// findBuilt makes sure that the build has made the program, and through the tool.
func (u *setup) findBuilt(ctx context.Context, recipe *instrument.Recipe) error {
	project, err := u.survey(ctx, recipe.Folder)
	if err != nil {
		return err
	}
	switch {
	case u.found.Program == "" || project.Builds[0].HasProgram:
	case !strings.Contains(u.Program, "/") && !project.HasProgram:
		// It is one of those in PATH.
		u.found.Program = ""
	default:
		return fault.At("launch.program", "the build has not made %s in %s; it must work with relative paths, since it runs in that copy of cwd", u.inside(), path.Join(u.cwd, recipe.Folder))
	}
	u.adopt(recipe.Folder, project.Builds[0])
	return nil
}

// adopt has the job run what a folder holds, and says what of that is not built for the tool.
func (u *setup) adopt(folder string, built instrument.Earlier) {
	u.found.Folder, u.found.Digest = folder, built.Digest
	for _, name := range built.Libraries {
		u.found.Libraries = append(u.found.Libraries, path.Join(u.cwd, folder, name))
	}
	for _, warning := range built.Warnings {
		u.caveat("build: %s", warning)
	}
	if names := built.Foreign; !built.Compiled {
		u.caveat("build: it called no compiler that Slipway knows by its bare name, so nothing was built for %s; have it use $CC, $CXX or $FC", u.tool.Name)
	} else if len(names) > 0 {
		const most = 5
		if len(names) > most {
			names = append(names[:most:most], fmt.Sprint(len(names)-most, " more"))
		}
		u.caveat("build: not built for %s: %s; if their sources are in cwd, have the build make them anew (make -B), with $CC, $CXX or $FC", u.tool.Name, strings.Join(names, ", "))
	}
	switch {
	case u.Program == "":
	case u.found.Program == "":
		u.caveat("program: %s is not within cwd, so it runs as it is, and not as built in %s", u.Program, folder)
	case built.IsScript:
		u.caveat("program: %s is a script and runs in cwd, so what it starts from there is not what was built in %s; give the compiled program instead", u.Program, folder)
	}
}
