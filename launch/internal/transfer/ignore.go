package transfer

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// patterns are the lines of one ignore file, and the folder that they start from.
type patterns struct {
	text   []byte
	folder string
}

// rules decide what is left out of one folder of the source.
type rules struct {
	// base is the source's place in its repository: empty, or ending in a slash.
	base    string
	files   []patterns
	exclude []string
	matcher *gitignore.Matcher
}

// newRules collects what git would apply to root from the folders above it. A
// source that its repository ignores as a whole was asked for all the same, and
// stands alone.
func newRules(root string, exclude []string) rules {
	alone := rules{exclude: exclude}.compile()
	top := root
	for !isRepository(top) {
		if top == filepath.Dir(top) {
			return alone
		}
		top = filepath.Dir(top)
	}
	place, err := filepath.Rel(top, root)
	if err != nil || place == "." {
		return alone
	}
	inherited := rules{
		base:    filepath.ToSlash(place) + "/",
		files:   []patterns{{text: privatePatterns(top)}},
		exclude: exclude,
	}
	folder := ""
	for part := range strings.SplitSeq(filepath.ToSlash(place), "/") {
		inherited.files = append(inherited.files, patterns{readPatterns(filepath.Join(top, folder)), folder})
		folder = path.Join(folder, part)
	}
	inherited = inherited.compile()
	if inherited.matcher.MatchPath(folder, true) {
		return alone
	}
	return inherited
}

// enter returns the rules for a folder with these entries. As in git, those of
// an outer repository end at a submodule.
func (r rules) enter(local, name string, entries []os.DirEntry) rules {
	has := func(file string) bool {
		return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == file })
	}
	folder := strings.TrimSuffix(r.base+name, "/")
	if has(".git") {
		r.files = []patterns{{privatePatterns(local), folder}}
	} else if !has(".gitignore") {
		return r
	}
	r.files = append(slices.Clip(r.files), patterns{readPatterns(local), folder})
	return r.compile()
}

// compile puts the launch's own patterns last, where they overrule the others.
func (r rules) compile() rules {
	r.matcher = gitignore.New("")
	for _, file := range r.files {
		r.matcher.AddPatterns(file.text, file.folder)
	}
	r.matcher.AddPatterns([]byte(strings.Join(r.exclude, "\n")), strings.TrimSuffix(r.base, "/"))
	return r
}

func (r rules) ignores(name string, isFolder bool) bool {
	return r.matcher.MatchPath(r.base+name, isFolder)
}

func isRepository(folder string) bool {
	_, err := os.Lstat(filepath.Join(folder, ".git"))
	return err == nil
}

// readPatterns reads a folder's .gitignore. Git does not follow one that is a link.
func readPatterns(folder string) []byte {
	file := filepath.Join(folder, ".gitignore")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, _ := os.ReadFile(file)
	return text
}

// privatePatterns reads info/exclude. In a submodule or a linked work tree, .git
// is a file that names the real folder, and that may name a shared one.
func privatePatterns(top string) []byte {
	git := filepath.Join(top, ".git")
	follow := func(file, prefix, from string) {
		text, err := os.ReadFile(file)
		if err != nil {
			return
		}
		git = strings.TrimSpace(strings.TrimPrefix(string(text), prefix))
		if !filepath.IsAbs(git) {
			git = filepath.Join(from, git)
		}
	}
	follow(git, "gitdir:", top)
	follow(filepath.Join(git, "commondir"), "", git)
	text, _ := os.ReadFile(filepath.Join(git, "info", "exclude"))
	return text
}
