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
		return read, nil, nil
	}
	if err != nil {
		return read, nil, err
	}
	problems := file.Decode(&read)
	return read, problems, nil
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
	return read.Launch[found], slices.DeleteFunc(problems, func(p fault.Problem) bool { return !strings.HasPrefix(strings.ToLower(p.Key)+".", own) }).Err()
}

// Save writes one launch into a project's file, and keeps the rest of it as it is.
func (s *Service) Save(directory, name string, d *Description) error {
	problems := d.Check().Under("launch")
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
	return s.Jobs.EditFile(path, func(text []byte) ([]byte, error) { return document.Set(path, text, []string{"launch", name}, d) })
}
