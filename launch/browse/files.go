package browse

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"slipway/definitions/fault"
	"slipway/definitions/natural"
	"slipway/definitions/shell"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
)

const (
	pageSize = 1000
	// maxEntries bounds the names that are held in memory for sorting.
	maxEntries = 1_000_000
)

// FolderRequest names a folder on a host.
type FolderRequest struct {
	Manager string `json:"manager,omitempty" jsonschema:"local by default."`
	Job     string `json:"job,omitempty" jsonschema:"Instead of manager, a job's id. A relative path then starts at the folder that the job runs in."`
	Path    string `json:"path,omitempty" jsonschema:"A leading ~ and ${NAME} expand, and a relative path starts at the home folder. A file stands for the folder that holds it."`
	Cursor  string `json:"cursor,omitempty" jsonschema:"The next of the page before."`
}

// Folder is a page of a folder's entries.
type Folder struct {
	Path    string        `json:"path" jsonschema:"Absolute."`
	Parent  string        `json:"parent,omitempty" jsonschema:"The folder above, unless this is the root."`
	Entries []FolderEntry `json:"entries" jsonschema:"Up to 1000, by name, with numbers in their order: run2 comes before run10."`
	Next    string        `json:"next,omitempty" jsonschema:"The cursor of the next page, if there is one."`
}

// FileKind is what an entry of a folder is.
type FileKind string

// Choices lists the kinds.
func (FileKind) Choices() []string { return []string{"file", "folder", "other"} }

// FolderEntry is a file or folder. For a link, it tells of what that points to.
type FolderEntry struct {
	Name     string    `json:"name"`
	Path     string    `json:"path,omitempty" jsonschema:"For host/files, job/fetch and a launch. It is absent if no path can name the entry: its name is not UTF-8, or holds ${NAME}."`
	Kind     FileKind  `json:"kind" jsonschema:"A link to nothing is other, as are pipes and devices."`
	Link     bool      `json:"link,omitempty"`
	Size     *int64    `json:"size,omitempty" jsonschema:"Of a file, in bytes."`
	Modified time.Time `json:"modified"`
}

// listing is all the names in a folder, in order.
type listing struct {
	// manager and path are what was asked for, and folder is what was listed.
	manager, path, folder string
	names                 []string
}

// Files returns a page of a folder's entries.
func (b *Browser) Files(ctx context.Context, request FolderRequest) (Folder, error) {
	// A cursor is the last name of its page, which may be any bytes.
	last, err := base64.RawURLEncoding.DecodeString(request.Cursor)
	if err != nil {
		return Folder{}, fault.At("cursor", "is not the next of an earlier page")
	}
	host, asked, leave, err := b.locate(ctx, request)
	if err != nil {
		return Folder{}, err
	}
	defer leave()

	all := b.takePaged()
	if request.Cursor == "" || all.manager != host.Config.Name || all.path != asked {
		all, err = list(ctx, host, asked)
		if err != nil {
			return Folder{}, err
		}
	}
	first, found := slices.BinarySearchFunc(all.names, string(last), natural.Compare)
	if found {
		first++
	}
	end := min(first+pageSize, len(all.names))
	page, err := describe(ctx, host, all.folder, all.names[first:end])
	if err != nil {
		return Folder{}, err
	}
	if end < len(all.names) {
		page.Next = base64.RawURLEncoding.EncodeToString([]byte(all.names[end-1]))
		b.keepPaged(all)
	}
	return page, nil
}

func (b *Browser) takePaged() listing {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.paged
	b.paged = listing{}
	return taken
}

func (b *Browser) keepPaged(all listing) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.paged = all
}

// locate returns the host and the absolute path that a request means.
func (b *Browser) locate(
	ctx context.Context, request FolderRequest,
) (host *resourcemgr.JobHost, absolute string, leave func(), err error) {
	switch {
	case strings.Contains(request.Path, "\x00"):
		return nil, "", nil, fault.At("path", "must not hold NUL")
	case request.Job != "" && request.Manager != "":
		return nil, "", nil, fault.At("manager", "cannot be given with job, which has its own")
	case request.Job != "":
		host, absolute, err = b.Jobs.Locate(ctx, request.Job, request.Path)
		return host, absolute, func() {}, err
	}
	host, leave, err = b.Hosts.Visit(ctx, cmp.Or(request.Manager, resourcemgr.Local), "")
	if err != nil {
		return nil, "", nil, err
	}
	absolute, err = shell.Path(request.Path).Expand(host.Getenv)
	if err != nil {
		leave()
		return nil, "", nil, fault.At("path", "on %s, %v", host.Where(), err)
	}
	if !path.IsAbs(absolute) {
		absolute = path.Join("/", host.Getenv("HOME"), absolute)
	}
	return host, path.Clean(absolute), leave, nil
}

func list(ctx context.Context, host *resourcemgr.JobHost, asked string) (listing, error) {
	folder := asked
	names, err := transfer.Names(ctx, runner.Shell(host), folder, maxEntries)
	if errors.Is(err, transfer.ErrNotAFolder) {
		folder = path.Dir(asked)
		names, err = transfer.Names(ctx, runner.Shell(host), folder, maxEntries)
	}
	if err != nil {
		return listing{}, fmt.Errorf("cannot list %s on %s: %w", folder, host.Where(), err)
	}
	slices.SortFunc(names, natural.Compare)
	return listing{manager: host.Config.Name, path: asked, folder: folder, names: names}, nil
}

// describe returns a page with those of the names that the folder still has.
func describe(ctx context.Context, host *resourcemgr.JobHost, folder string, names []string) (Folder, error) {
	infos, err := transfer.Describe(ctx, runner.Shell(host), folder, names)
	if err != nil {
		return Folder{}, fmt.Errorf("cannot list %s on %s: %w", folder, host.Where(), err)
	}
	page := Folder{Path: folder, Entries: []FolderEntry{}}
	if folder != "/" {
		page.Parent = path.Dir(folder)
	}
	for _, name := range names {
		if info, found := infos[name]; found {
			page.Entries = append(page.Entries, newEntry(folder, name, info))
		}
	}
	return page, nil
}

func newEntry(folder, name string, info transfer.Info) FolderEntry {
	entry := FolderEntry{
		Name:     strings.ToValidUTF8(name, string(utf8.RuneError)),
		Kind:     "other",
		Link:     info.IsLink,
		Modified: info.Modified,
	}
	full := path.Join(folder, name)
	if utf8.ValidString(full) && len(shell.Variables(shell.Path(full))) == 0 {
		entry.Path = full
	}
	switch {
	case info.IsFolder:
		entry.Kind = "folder"
	case info.IsFile:
		entry.Kind, entry.Size = "file", &info.Size
	}
	return entry
}
