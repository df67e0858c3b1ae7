package release

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/okdiso/okdiso/pkg/internal/disk"
)

// Entry is one download in the cache.
type Entry struct {
	// Kind is "installer" or "base-iso".
	Kind string `json:"kind"`
	// Releases lists those that use it; a base ISO may have several, or none.
	Releases []string `json:"releases"`
	// Platform is like linux/amd64 for an installer and x86_64 for a base ISO.
	Platform string `json:"platform"`
	// Path is the folder that holds it, and Size the bytes in there.
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Complete is false for a download that was interrupted.
	Complete bool `json:"complete"`
}

// List returns the installers, by release, and then the base ISOs. It knows
// folders by the names that the cache gives them and ignores any others.
func (c *Cache) List() ([]Entry, error) {
	if c.dirErr != nil {
		return nil, c.dirErr
	}
	releases, err := folders(c.path("releases"), versionPattern.MatchString)
	if err != nil {
		return nil, err
	}
	sums, err := folders(c.path("images"), sha256Pattern.MatchString)
	if err != nil {
		return nil, err
	}
	images := make([]Entry, len(sums))
	for i, sum := range sums {
		images[i] = newEntry("base-iso", c.path("images", sum, "live.iso"))
	}

	entries := []Entry{}
	for _, version := range releases {
		names, err := os.ReadDir(c.path("releases", version))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if platform := strings.Replace(name.Name(), "-", "/", 1); archiveNames[platform] != "" {
				entry := newEntry("installer", c.installerPath(version, platform))
				entry.Releases, entry.Platform = []string{version}, platform
				if entry.Size > 0 {
					entries = append(entries, entry)
				}
			} else if arch, ok := strings.CutSuffix(name.Name(), imageSuffix); ok {
				sum, _ := os.ReadFile(c.path("releases", version, name.Name()))
				if i := slices.Index(sums, string(sum)); i >= 0 {
					images[i].Releases, images[i].Platform = append(images[i].Releases, version), arch
				}
			}
		}
	}
	return append(entries, slices.DeleteFunc(images, func(e Entry) bool { return e.Size == 0 })...), nil
}

func folders(dir string, ours func(name string) bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if entry.IsDir() && ours(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

func newEntry(kind, file string) Entry {
	entry := Entry{Kind: kind, Releases: []string{}, Path: filepath.Dir(file), Complete: disk.Exists(file) && disk.Exists(file+stampSuffix)}
	for _, path := range ownFiles(entry.Path) {
		if info, err := os.Lstat(path); err == nil {
			entry.Size += info.Size()
		}
	}
	return entry
}

// ownFiles lists what the cache wrote into an entry's folder.
func ownFiles(dir string) []string {
	var paths []string
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if name := strings.TrimPrefix(file.Name(), "."); strings.HasPrefix(name, installerName) || strings.HasPrefix(name, "live.iso") {
			paths = append(paths, filepath.Join(dir, file.Name()))
		}
	}
	return paths
}

// Prune removes the releases for which drop is true, interrupted downloads, and
// base ISOs that no remaining release uses. It returns what it removed, and
// refuses while another Cache on the same folder is in use.
func (c *Cache) Prune(drop func(version string) bool) ([]Entry, error) {
	if err := errors.Join(c.dirErr, c.Close()); err != nil || !disk.Exists(c.opts.Dir) {
		return nil, err
	}
	lock := flock.New(c.path(cacheLock), flock.SetPermissions(0o666))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot lock the cache: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("another okdiso is using %s; prune it when that has finished", c.opts.Dir)
	}
	defer lock.Close()

	entries, err := c.List()
	if err != nil {
		return nil, err
	}
	var removed []Entry
	for _, entry := range entries {
		if entry.Complete && slices.ContainsFunc(entry.Releases, func(v string) bool { return !drop(v) }) {
			continue
		}
		for _, path := range ownFiles(entry.Path) {
			if err := os.Remove(path); err != nil {
				return removed, err
			}
		}
		_ = os.Remove(entry.Path) // stays if someone keeps other files there
		removed = append(removed, entry)
	}

	releases, err := folders(c.path("releases"), versionPattern.MatchString)
	for _, version := range releases {
		if drop(version) {
			for _, arch := range architectures {
				_ = os.Remove(c.path("releases", version, arch+imageSuffix))
			}
		}
		_ = os.Remove(c.path("releases", version))
	}
	return removed, err
}
