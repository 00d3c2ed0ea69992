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
	problems := file.Decode(&read)
	return read, append(problems, document.Locate(read.check(), file)...), nil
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
	names := slices.Sorted(maps.Keys(read.Launch))
	found, err := document.Choose(name, names)
	if err != nil && len(problems) > 0 {
		return Description{}, problems.Err()
	}
	if err != nil {
		return Description{}, fault.New(fault.NotFound,
			"%s has no launch %q%s", filepath.Join(directory, ProjectFile), name, fault.Suggest(name, names))
	}
	own := strings.ToLower("launch." + found + ".")
	isOfAnother := func(problem fault.Problem) bool {
		key := strings.ToLower(problem.Key) + "."
		return !strings.HasPrefix(key, own) && key != "launch."
	}
	return read.Launch[found], slices.DeleteFunc(problems, isOfAnother).Err()
}

// FileEditor changes a user's file while no other Slipway process does.
type FileEditor interface {
	EditFile(file string, edit func([]byte) ([]byte, error)) error
}

// Save writes one launch into a project's file, and keeps the rest of the file as it is.
func Save(editor FileEditor, directory, name string, d *Description) error {
	problems := append(d.Check(), d.checkPaths()...).Under("launch")
	if strings.TrimSpace(name) == "" {
		problems.Add("name", "cannot be empty")
	}
	if len(problems) > 0 {
		return problems.Err()
	}
	file, err := projectPath(directory)
	if err != nil {
		return err
	}
	return editor.EditFile(file, func(text []byte) ([]byte, error) {
		return document.Set(file, text, []string{"launch", name}, d)
	})
}
