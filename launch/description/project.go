package description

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

// projectPath returns the file of a project's launches. It follows a symbolic link, so that saving keeps the link.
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
	file := filepath.Join(directory, name)
	if target, err := filepath.EvalSymlinks(file); err == nil {
		return target, nil
	}
	return file, nil
}

// IsProject reports whether a folder has a file of saved launches.
func IsProject(directory string) bool {
	file, err := projectPath(directory)
	if err != nil {
		return false
	}
	_, err = os.Stat(file)
	return err == nil
}

// readProject returns the launches of a project, and what is wrong with them. A project without a file has none.
func readProject(directory string) (project, fault.Problems, error) {
	read := project{Launch: map[string]Description{}}
	name, err := projectPath(directory)
	if err != nil {
		return read, nil, err
	}
	file, err := document.Load(name)
	if fault.Is(err, fault.NotFound) {
		advice := document.Misnamed(strings.TrimSuffix(ProjectFile, ".toml"), filepath.Dir(name))
		if advice != "" {
			return read, nil, fault.New(fault.Invalid, "%v%s", err, advice)
		}
		return read, nil, nil
	}
	if err != nil {
		return read, nil, err
	}
	read, problems := decodeProject(file)
	return read, problems, nil
}

func decodeProject(file *document.File) (project, fault.Problems) {
	read := project{Launch: map[string]Description{}}
	problems := file.Decode(&read)
	return read, append(problems, document.Locate(read.check(), file)...)
}

// check finds what is sound TOML, but cannot be what its author meant.
func (p project) check() (problems fault.Problems) {
	names := slices.Sorted(maps.Keys(p.Launch))
	for _, name := range names {
		d := p.Launch[name]
		problems = append(problems, d.checkPaths().Under("launch."+name)...)
		if d.hasWork() {
			continue
		}
		// [launch.Solve.env] is not a part of [launch.solve].
		i := slices.IndexFunc(names, func(other string) bool { return other != name && strings.EqualFold(other, name) })
		if i >= 0 {
			problems.Add("launch."+name,
				"has nothing to run, and differs from %q only in letter case; spell them alike", names[i])
		}
	}
	return problems
}

// Saved returns a project's launches by name. It runs nothing.
func Saved(directory string) (map[string]Description, error) {
	read, problems, err := readProject(directory)
	if err != nil {
		return read.Launch, err
	}
	return read.Launch, problems.Err()
}

// SavedLaunch returns one launch of a project, whatever is wrong with the others.
func SavedLaunch(directory, name string) (Description, error) {
	read, problems, err := readProject(directory)
	if err != nil {
		return Description{}, err
	}
	found, err := read.find(directory, name)
	if err != nil && len(problems) > 0 {
		return Description{}, problems.Err()
	}
	if err != nil {
		return Description{}, err
	}
	return read.Launch[found], problemsOf(found, problems).Err()
}

// find returns a launch's name in the letter case of the file.
func (p project) find(directory, name string) (string, error) {
	names := slices.Sorted(maps.Keys(p.Launch))
	found, err := document.Choose(name, names)
	if err != nil {
		return "", fault.New(fault.NotFound,
			"%s has no launch %q%s", filepath.Join(directory, ProjectFile), name, fault.Suggest(name, names))
	}
	return found, nil
}

// problemsOf picks those of a file's problems that concern one launch.
func problemsOf(name string, problems fault.Problems) fault.Problems {
	own := strings.ToLower("launch." + name + ".")
	return slices.DeleteFunc(slices.Clone(problems), func(problem fault.Problem) bool {
		key := strings.ToLower(problem.Key) + "."
		return !strings.HasPrefix(key, own) && key != "launch."
	})
}
