// Package buildstamp tells whether a build would only repeat the last one in its folder.
//
// No build system can be asked that in general. So each build leaves a stamp on the host, and
// the next is a repeat if it has the same recipe and no source has changed since the stamp.
// A source is a file with a source's name, or one that the command or a makefile names.
// Other files, such as the results of running jobs, do not count.
package buildstamp

import (
	"context"
	"crypto/sha256"
	_ "embed" // for the scripts
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"slipway/definitions/shell"
	"slipway/launch/internal/transfer"
)

var (
	//go:embed changes.sh
	changesScript string
	//go:embed record.sh
	recordScript string
)

// Build is a build in a folder on the host.
type Build struct {
	// Stamps is the private folder of the stamps.
	Stamps string
	// Cwd holds the sources. Folder is that of a tool's build within it, or is empty.
	Cwd, Folder string
	Command     string
	// Inputs is whatever else changes the products, such as flags and modules.
	Inputs []string
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:12])
}

// stamp returns the path of the build's stamp on the host.
func (b *Build) stamp() string {
	return path.Join(b.Stamps, "built."+digest(path.Clean(b.Cwd), b.Folder))
}

// recipe returns a digest of the build's command and inputs.
func (b *Build) recipe() string { return digest(append([]string{b.Command}, b.Inputs...)...) }

// Record writes the stamp of a build that has ended. After a failure, the next build is never a repeat.
func (b *Build) Record(ctx context.Context, run transfer.Shell, succeeded bool) error {
	recipe := "failed"
	if succeeded {
		recipe = b.recipe()
	}
	return run(ctx, shell.WithArguments(recordScript, b.stamp(), recipe), nil, &strings.Builder{})
}

// Repeats reports whether the build is going to make what the folder already has. If it is not, changed
// holds the sources that are the reason, or is empty if the last build had another recipe or is unknown.
func (b *Build) Repeats(ctx context.Context, run transfer.Shell) (repeats bool, changed []string, err error) {
	var output strings.Builder
	arguments := append([]string{b.Cwd, b.stamp(), b.recipe()}, words(b.Command)...)
	if err := run(ctx, shell.WithArguments(changesScript, arguments...), nil, &output); err != nil {
		return false, nil, err
	}
	// The names each end with a NUL, and an empty one ends their list.
	list, makefiles, sameRecipe := strings.Cut("\x00"+output.String(), "\x00\x00")
	if !sameRecipe {
		return false, nil, nil
	}
	named := map[string]bool{}
	for _, word := range words(b.Command + "\n" + removal.ReplaceAllString(makefiles, "")) {
		named[path.Base(word)] = true
	}
	for name := range strings.SplitSeq(list, "\x00") {
		if name != "" && (sourceName.MatchString(name) || named[path.Base(name)]) {
			changed = append(changed, path.Clean(name))
		}
	}
	slices.Sort(changed)
	return len(changed) == 0, changed, nil
}

var (
	word = regexp.MustCompile(`[\pL\pN_./+-]+`)
	// removal matches the lines of a "clean" rule, which name results and not sources.
	removal = regexp.MustCompile(`(?m)^\s*[-@]*(rm|\$\(RM\)) [^;&\n]*`)
	// sourceName matches the path of a source or a build file, or of a template for one.
	sourceName = regexp.MustCompile(`(?i)(\.(` + sourceExtensions + `)|/(` + buildFiles + `))(\.in)?$`)
)

const (
	sourceExtensions = `[chfsly]|[ch](pp|xx|\+\+)|cc|hh|cuh?|hip|cl|f\d\d|for|ftn|fy?pp|inc|inl|def|[it]pp|` +
		`mod|a|so|go|rs|java|jl|py|pyx|pxd|sh|mk|am|ac|cmake`
	buildFiles = `(gnu)?makefile[^/]*|make\.[^/]*|cmakelists\.txt|meson\.build|(cargo|fpm)\.toml|configure`
)

func words(text string) []string { return word.FindAllString(text, -1) }
