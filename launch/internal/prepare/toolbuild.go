package prepare

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/launch/internal/instrument"
)

// toolBuild returns the build for a tool that has a folder of its own, or nil if an earlier build, or none, will do.
func (p *Planner) toolBuild(project instrument.Project, earlier instrument.ToolBuild) (*Build, error) {
	build, err := p.chooseBuild(project, earlier)
	if err != nil || build == nil {
		return nil, err
	}
	recipe, err := p.recipe(p.Found.Variant, build)
	if err != nil {
		return nil, err
	}
	if program := p.programInCwd(); program != "" {
		p.Found.Program = "./" + path.Join(recipe.Folder, program)
	}
	isCurrent := earlier.HasProgram && !earlier.Stale && earlier.Signature == recipe.Signature()
	if p.Launch.Build != nil || !isCurrent {
		return &Build{Build: *build, Recipe: recipe}, nil
	}
	if earlier.OrdinaryIsNewer {
		p.caveat("program: %s runs, as its earlier build left it, though %s is newer; "+
			"if that has other options, give them in build", p.Found.Program, p.Launch.Program)
	}
	p.useBuilt(recipe.Folder, earlier)
	return nil, nil
}

// chooseBuild decides between the launch's own build, that of an earlier launch, a plain make or cmake, and none.
func (p *Planner) chooseBuild(project instrument.Project, earlier instrument.ToolBuild) (*description.Build, error) {
	d, program := p.Launch, p.programInCwd()
	optional := p.Tool.Build.Optional
	wasCompiled := earlier.HasProgram && !earlier.IsScript
	switch {
	case d.Build != nil:
		return d.Build, nil
	case earlier.Memo != "" && program != "" && (wasCompiled || !optional):
		var build description.Build
		if problems := document.DecodeJSON([]byte(earlier.Memo), &build); len(problems) > 0 {
			return nil, fault.At("launch.build", "is required, since the note of the earlier build is damaged")
		}
		return &build, nil
	case optional:
		return nil, nil
	case program != "" && project.System == "cmake":
		return cmakeBuild(program), nil
	case program != "" && project.System != "":
		return &description.Build{}, nil
	case program != "" && strings.Contains(d.Program, "/") && !project.HasProgram:
		return nil, fault.At("launch.build",
			"is required, since %s has neither %s nor a Makefile or CMakeLists.txt", p.Cwd, program)
	}
	p.warn("build: there is none, and no Makefile or CMakeLists.txt to make %s, "+
		"so it runs as it is and must have been built for %s", d.Program, p.Tool.Name)
	return nil, nil
}

// cmakeBuild returns the usual commands of CMake, with the build folder that the program's path suggests.
func cmakeBuild(program string) *description.Build {
	folder := "."
	top, _, nested := strings.Cut(program, "/")
	if nested && strings.Contains(strings.ToLower(top), "build") {
		folder = shellescape.Quote(top)
	}
	return &description.Build{Command: document.Lines(fmt.Sprintf("cmake -S . -B %[1]s\ncmake --build %[1]s", folder))}
}

// recipe returns how a build is made for one variant of the tool.
func (p *Planner) recipe(variant string, build *description.Build) (*instrument.Recipe, error) {
	memo, err := json.Marshal(description.Build{Command: build.Command, Flags: build.Flags})
	if err != nil {
		return nil, err
	}
	recipe := &instrument.Recipe{Rules: &p.Tool.Build, Inputs: buildInputs(p.Launch, p.Site, build), Memo: string(memo)}
	variables := p.variables(variant)
	// The first round gives the folder, in which the second has its files.
	for range 2 {
		variables.Files = variables.Cwd + shell.Word("/"+recipe.Folder+"/"+instrument.Files)
		scope, err := p.Tool.Bind(variables)
		if err != nil {
			return nil, err
		}
		recipe.Files, err = scope.Files()
		if err != nil {
			return nil, err
		}
		recipe.Instrumentation, err = scope.Instrumentation()
		if err != nil {
			return nil, err
		}
	}
	return recipe, nil
}

// findBuilt makes sure that a build for the tool has made the program.
func (p *Planner) findBuilt(ctx context.Context, recipe *instrument.Recipe) error {
	project, err := p.inspect(ctx, recipe.Folder)
	if err != nil {
		return err
	}
	built := project.Builds[0]
	if p.Found.Program != "" && !built.HasProgram {
		isFromPath := !strings.Contains(p.Launch.Program, "/") && !project.HasProgram
		if !isFromPath {
			return fault.At("launch.program",
				"the build has not made %s in %s; it must work with relative paths, since it runs in that copy of cwd",
				p.programInCwd(), path.Join(p.Cwd, recipe.Folder))
		}
		p.Found.Program = ""
	}
	p.useBuilt(recipe.Folder, built)
	return nil
}

// useBuilt has the job run what a folder holds, and warns of the parts that are not built for the tool.
func (p *Planner) useBuilt(folder string, built instrument.ToolBuild) {
	p.Found.Folder = folder
	p.Found.Digest = built.Digest
	for _, name := range built.Libraries {
		p.Found.Libraries = append(p.Found.Libraries, path.Join(p.Cwd, folder, name))
	}
	for _, warning := range built.Warnings {
		p.caveat("build: %s", warning)
	}
	switch {
	case !built.Compiled:
		p.caveat("build: it called no compiler that Slipway knows by its bare name, so nothing was built for %s; "+
			"have it use $CC, $CXX or $FC", p.Tool.Name)
	case len(built.Foreign) > 0:
		p.caveat("build: not built for %s: %s; if their sources are in cwd, "+
			"have the build make them anew (make -B), with $CC, $CXX or $FC", p.Tool.Name, firstFew(built.Foreign))
	}
	program := p.Launch.Program
	switch {
	case program == "":
	case p.Found.Program == "":
		p.caveat("program: %s is not within cwd, so it runs as it is, and not as built in %s", program, folder)
	case built.IsScript:
		p.caveat("program: %s is a script and runs in cwd, so what it starts from there is not what was built in %s; "+
			"give the compiled program instead", program, folder)
	}
}

func firstFew(names []string) string {
	const most = 5
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s, %d more", strings.Join(names[:most], ", "), len(names)-most)
}
