package definitions

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// readFiles takes each of the definition's files from beside the nearest layer
// that has it, or else from the built-in ones.
func (d *Definition) readFiles(chain []*layer) fault.Problems {
	return slices.Concat(
		d.readWithHelpers(chain, "files", d.Files),
		d.readNamed(chain, "run.scripts", d.Run.Scripts),
		d.addKeeper(chain),
	)
}

func (d *Definition) readNamed(chain []*layer, key string, names []string) (problems fault.Problems) {
	for _, name := range names {
		if name != filepath.Base(name) {
			problems.Add(key, "%q must be the name of a file beside the definition", name)
			continue
		}
		var data []byte
		var err error
		for _, layer := range append(slices.Clip(chain), &layer{}) {
			data, err = layer.read(name)
			if !isAbsent(err) {
				break
			}
		}
		if isAbsent(err) {
			problems.Add(key, "there is no file %s beside the definition", name)
		} else if err != nil {
			problems.Add(key, "%v", err)
		}
		d.files[name] = []byte(document.Text(data))
	}
	return problems
}

func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) || fault.Is(err, fault.NotFound) }

// neighbour matches a script's use of a file in its own folder.
var neighbour = regexp.MustCompile(`(?:\$here|\$slipway_files|\$\{0%/\*\})/([\w-]+\.\w+)`)

// readWithHelpers reads the named files, and the built-in ones that these run in turn. A definition
// that lists a built-in script need not know how that script is divided.
func (d *Definition) readWithHelpers(chain []*layer, key string, names []string) (problems fault.Problems) {
	names = slices.Clone(names)
	for i := 0; i < len(names); i++ {
		problems = append(problems, d.readNamed(chain, key, names[i:i+1])...)
		for _, match := range neighbour.FindAllStringSubmatch(string(d.files[names[i]]), -1) {
			helper := match[1]
			_, err := origin{}.read(helper)
			if err == nil && !slices.Contains(names, helper) {
				names = append(names, helper)
			}
		}
	}
	return problems
}

func (d *Definition) sumFiles() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		fmt.Fprintf(sum, "%s %d %s", name, len(d.files[name]), d.files[name])
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:6])
}
