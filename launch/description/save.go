package description

import (
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// FileEditor changes a user's file while no other Slipway process does.
type FileEditor interface {
	EditFile(file string, edit func([]byte) ([]byte, error)) error
}

// Base is a saved launch as an editor has read it. That of a new launch is empty.
type Base struct {
	Name   string `json:"name,omitempty"`
	Launch Keys   `json:"launch,omitempty"`
}

// Rebase takes into an edited launch what has since changed in the saved one. conflicts are the keys that both have
// changed, which stay as edited.
func (b *Base) Rebase(edited Keys, saved *Description) (_ Keys, conflicts []string) {
	return merge(b.Launch, edited, saved.Keys())
}

// Saving is a launch on its way to a project's file.
type Saving struct {
	Directory string      `json:"directory,omitempty" jsonschema:"The project; by default the folder that Slipway was started in."`
	Name      string      `json:"name"`
	Launch    Description `json:"launch"`
	Base      *Base       `json:"base,omitempty" jsonschema:"That of launch/form's draft. What has changed in the file since is kept, and another name renames the launch. A name that is taken, or a key that both have changed, is a conflict. Without base, the launch of that name is replaced."`
	Overwrite bool        `json:"overwrite,omitempty" jsonschema:"With base, go ahead in spite of a conflict."`
}

// projectEdit is a project's file while it is being changed.
type projectEdit struct {
	project
	directory, file string
	text            []byte
	problems        fault.Problems
}

func editProject(editor FileEditor, directory string, change func(*projectEdit) error) error {
	file, err := projectPath(directory)
	if err != nil {
		return err
	}
	return editor.EditFile(file, func(text []byte) ([]byte, error) {
		parsed, err := document.Parse(file, text)
		if err != nil {
			return nil, err
		}
		e := &projectEdit{directory: directory, file: file, text: text}
		e.project, e.problems = decodeProject(parsed)
		err = change(e)
		return e.text, err
	})
}

// CheckName reports what keeps a launch from being saved under a name. key is where the request has the name.
func CheckName(key, name string) (problems fault.Problems) {
	if strings.TrimSpace(name) == "" {
		problems.Add(key, "cannot be empty")
	}
	return problems
}

// CheckSaved is Check for a launch that is to be saved.
func (d *Description) CheckSaved() fault.Problems {
	started := *d
	if d.Profile != nil {
		// A mode picks one of the two.
		started.Debug = nil
	}
	return append(started.Check(), d.checkPaths()...)
}

// Save writes one launch into a project's file, and keeps the rest of the file as it is.
func Save(editor FileEditor, s *Saving) error {
	d := s.Launch
	problems := append(d.CheckSaved().Under("launch"), CheckName("name", s.Name)...)
	if len(problems) > 0 {
		return problems.Err()
	}
	return editProject(editor, s.Directory, func(e *projectEdit) (err error) {
		if s.Base != nil {
			if d, err = e.reconcile(s); err != nil {
				return err
			}
		}
		e.text, err = document.Set(e.file, e.text, []string{"launch", s.Name}, &d)
		return err
	})
}

// reconcile frees the launch's name or renames it, and returns the launch with what others have changed since its base.
func (e *projectEdit) reconcile(s *Saving) (Description, error) {
	old, err := e.find(e.directory, s.Base.Name)
	if err != nil {
		// The launch is new, or has been removed meanwhile.
		return s.Launch, e.free(s.Name, "", s.Overwrite)
	}
	// A key that cannot be read would be dropped.
	if problems := problemsOf(old, e.problems); len(problems) > 0 {
		return s.Launch, problems.Err()
	}
	saved := e.Launch[old]
	keys, conflicts := s.Base.Rebase(s.Launch.Keys(), &saved)
	merged, problems := keys.Description()
	if problems = append(problems, merged.CheckSaved()...); len(problems) > 0 {
		// Each side's changes are sound, but not the two together.
		merged, conflicts = s.Launch, []string{problems[0].Key}
	}
	if len(conflicts) > 0 && !s.Overwrite {
		return merged, fault.New(fault.Conflict, "the launch %s has been changed in %s since it was read, at %s",
			old, ProjectFile, strings.Join(conflicts, ", "))
	}
	return merged, e.rename(old, s.Name, s.Overwrite)
}

// free makes sure that no launch but own has a name, in any letter case.
func (e *projectEdit) free(name, own string, overwrite bool) error {
	other, err := e.find(e.directory, name)
	if fault.Is(err, fault.NotFound) || (own != "" && other == own) {
		return nil
	}
	if !overwrite {
		return fault.New(fault.Conflict, "%s has another launch %s", ProjectFile, other)
	}
	e.text, err = document.Delete(e.file, e.text, []string{"launch", other})
	return err
}

func (e *projectEdit) rename(name, newName string, overwrite bool) (err error) {
	if name == newName {
		return nil
	}
	if err := e.free(newName, name, overwrite); err != nil {
		return err
	}
	e.text, err = document.Rename(e.file, e.text, []string{"launch", name}, newName)
	return err
}

// Rename gives a saved launch another name, which must be free. It stays where it is in the file, with its comments.
func Rename(editor FileEditor, directory, name, newName string) error {
	if problems := CheckName("newName", newName); len(problems) > 0 {
		return problems.Err()
	}
	return editProject(editor, directory, func(e *projectEdit) error {
		found, err := e.find(directory, name)
		if err != nil {
			return err
		}
		return e.rename(found, newName, false)
	})
}

// Remove deletes a saved launch, even one that has mistakes.
func Remove(editor FileEditor, directory, name string) error {
	return editProject(editor, directory, func(e *projectEdit) error {
		found, err := e.find(directory, name)
		if err != nil {
			return err
		}
		e.text, err = document.Delete(e.file, e.text, []string{"launch", found})
		return err
	})
}
