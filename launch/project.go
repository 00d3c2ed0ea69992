package launch

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// ProjectFile holds a project's saved launches.
const ProjectFile = "slipway.toml"

type project struct {
	Launch map[string]Description `json:"launch,omitempty"`
}

// projectPath follows a symbolic link, so that saving does not replace the link.
func projectPath(directory string) (string, error) {
	directory, err := filepath.Abs(directory)
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(directory)
	if err != nil {
		return "", fault.New(fault.NotFound, "the project folder cannot be read: %w", err)
	}
	name := ProjectFile
	for _, entry := range entries {
		// The usual spelling sorts last, and so wins.
		if strings.EqualFold(entry.Name(), ProjectFile) {
			name = entry.Name()
		}
	}
	path := filepath.Join(directory, name)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path, nil
}

// IsProject reports whether a folder has a file of saved launches.
func IsProject(directory string) bool {
	path, err := projectPath(directory)
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil
}

func readProject(directory string) (project, fault.Problems, error) {
	read := project{Launch: map[string]Description{}}
	path, err := projectPath(directory)
	if err != nil {
		return read, nil, err
	}
	file, err := document.Load(path)
	if fault.Is(err, fault.NotFound) {
		if advice := document.Misnamed(strings.TrimSuffix(ProjectFile, ".toml"), filepath.Dir(path)); advice != "" {
			return read, nil, fault.New(fault.Invalid, "%v%s", err, advice)
		}
		return read, nil, nil
	}
	if err != nil {
		return read, nil, err
	}
	problems := file.Decode(&read)
	return read, append(problems, document.Locate(read.check(), file)...), nil
}

// check finds what is sound TOML, but cannot be what its author meant.
func (p project) check() (problems fault.Problems) {
	names := slices.Sorted(maps.Keys(p.Launch))
	for _, name := range names {
		d := p.Launch[name]
		problems = append(problems, d.checkPaths().Under("launch."+name)...)
		if d.Program != "" || d.isScript() || d.onlyBuilds() {
			continue
		}
		// [launch.Solve.env] is not a part of [launch.solve].
		if i := slices.IndexFunc(names, func(other string) bool { return other != name && strings.EqualFold(other, name) }); i >= 0 {
			problems.Add("launch."+name, "has nothing to run, and differs from %q only in letter case; spell them alike", names[i])
		}
	}
	return problems
}

func (d *Description) checkPaths() (problems fault.Problems) {
	paths := map[string]string{"program": d.Program, "script": d.Script, "cwd": d.Cwd, "stdin": d.Stdin, "stdout": d.Stdout, "stderr": d.Stderr}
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

// Saved returns a project's launches by name. It runs nothing.
func Saved(directory string) (map[string]Description, error) {
	read, problems, err := readProject(directory)
	if err == nil {
		err = problems.Err()
	}
	return read.Launch, err
}

// SavedLaunch returns one launch, whatever is wrong with the others.
func SavedLaunch(directory, name string) (Description, error) {
	read, problems, err := readProject(directory)
	if err != nil {
		return Description{}, err
	}
	names := slices.Sorted(maps.Keys(read.Launch))
	found, err := document.Choose(name, names)
	if err != nil {
		if len(problems) > 0 {
			return Description{}, problems.Err()
		}
		return Description{}, fault.New(fault.NotFound, "%s has no launch %q%s", filepath.Join(directory, ProjectFile), name, fault.Suggest(name, names))
	}
	own := strings.ToLower("launch." + found + ".")
	return read.Launch[found], slices.DeleteFunc(problems, func(p fault.Problem) bool {
		key := strings.ToLower(p.Key) + "."
		return !strings.HasPrefix(key, own) && key != "launch."
	}).Err()
}

// Save writes one launch into a project's file, and keeps the rest of it as it is.
func (s *Service) Save(directory, name string, d *Description) error {
	problems := append(d.Check(), d.checkPaths()...).Under("launch")
	if strings.TrimSpace(name) == "" {
		problems.Add("name", "cannot be empty")
	}
	if len(problems) > 0 {
		return problems.Err()
	}
	path, err := projectPath(directory)
	if err != nil {
		return err
	}
	return s.RM.EditFile(path, func(text []byte) ([]byte, error) { return document.Set(path, text, []string{"launch", name}, d) })
}
