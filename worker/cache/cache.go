// Package cache gives a job the build and download caches of its toolchains.
//
// With overlays, a cache has three layers: what the job writes, over the repository's shared directory, over the user's
// own cache. It is mounted at the path of the user's, since build caches hold absolute paths. No job writes a lower
// layer; the worker moves the top layer into the shared directory only after jobs that it trusts.
//
// Without overlays, jobs write a shared directory directly, and attempts have another one than gate runs.
package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/filetree"
	"github.com/muster/muster/worker/sandbox/supervisor"
)

// Set is the caches of one job.
type Set struct {
	Mounts []supervisor.Mount
	// Variables are NAME=value entries that tell the tools where their caches are.
	Variables []string
	// Readable are the user's directories that the variables name and that no mount covers.
	Readable []string
	// CargoHome is the job's CARGO_HOME on the worker's disk.
	CargoHome string

	// goDownloads is the part of the user's module cache that is laid out as a module proxy.
	goDownloads string
	layers      []layer
}

// layer pairs what a job writes with the shared directory below it.
type layer struct{ name, upper, shared string }

// Directories are the paths that the caches of a job need.
type Directories struct {
	// Shared outlives the job.
	Shared string
	// Scratch is the job's own, on the same file system. Home is its HOME.
	Scratch, Home string
	// Snapshot, if set, holds what setup wrote to the caches and what was not shared. It applies to NewLayered.
	Snapshot string
	// General is the job's XDG_CACHE_HOME, and SetupShared the directory that setup wrote. They apply to NewDirect.
	General, SetupShared string
	// VisibleHome and VisibleWorkspace are paths as its commands see them.
	VisibleHome, VisibleWorkspace string
}

// NewLayered returns caches that are mounted. It leaves out those that the project does not use, since each overlay
// takes time to mount.
func NewLayered(directories Directories, project Project) (*Set, error) {
	s := &Set{CargoHome: filepath.Join(directories.Home, ".cargo")}
	home := directories.VisibleHome
	general := findCacheHome(home)
	err := s.addLayer(directories, General, general, "")
	s.setGeneralVariables(general, project)
	for _, d := range definitions {
		if !d.isUsedBy(project) {
			continue
		}
		path := d.findUserPath(home)
		if supervisor.IsWithin(path, directories.VisibleWorkspace) {
			path = filepath.Join(general, d.name)
		}
		s.setVariables(d, path, home)
		if d.isOptional() && !isDirectory(path) {
			continue
		}
		s.hidePrivateEntries(d, path)
		if d.subdirectories == nil {
			err = errors.Join(err, s.addLayer(directories, d.name, path, path))
			continue
		}
		private := filepath.Join(directories.Scratch, "settings", d.name)
		if supervisor.IsBelow(path, home) {
			private = directories.Home + path[len(home):]
		} else {
			s.Mounts = append(s.Mounts, supervisor.Mount{Source: private, Target: path, Access: supervisor.Writable})
		}
		err = errors.Join(err, os.MkdirAll(private, 0o700))
		if d.name == cargoHome {
			s.CargoHome = private
		}
		for _, subdirectory := range d.subdirectories {
			target := filepath.Join(path, subdirectory)
			err = errors.Join(err, s.addLayer(directories, filepath.Join(d.name, subdirectory), target, target))
		}
	}
	// Hard links cannot cross mounts, and uv warns unless it is told so.
	s.Variables = append(s.Variables, "UV_LINK_MODE=copy")
	return s, err
}

func (s *Set) hidePrivateEntries(d definition, path string) {
	if d.privatePattern == "" {
		return
	}
	names, _ := fs.Glob(os.DirFS(path), d.privatePattern) // the pattern is valid
	for _, name := range names {
		s.Mounts = append(s.Mounts, supervisor.Mount{Target: filepath.Join(path, name), Access: supervisor.Hidden})
	}
}

func (s *Set) addLayer(directories Directories, name, target, userLayer string) error {
	directory := filepath.Join(directories.Scratch, fmt.Sprint("cache-", len(s.layers)))
	l := layer{name: name, upper: directory, shared: filepath.Join(directories.Shared, name)}
	mount := supervisor.Mount{Source: l.upper, Target: target, Access: supervisor.Writable}
	mount.Layers = []string{filepath.Join(directories.Snapshot, name), l.shared, userLayer}
	if name == General {
		mount.Layers = mount.Layers[:1]
	}
	mount.Layers = slices.DeleteFunc(mount.Layers, func(path string) bool { return !isDirectory(path) })
	err := os.Mkdir(l.upper, 0o700)
	if len(mount.Layers) > 0 {
		mount.WorkDirectory = directory + "-work"
		err = errors.Join(err, os.Mkdir(mount.WorkDirectory, 0o700))
	}
	s.layers = append(s.layers, l)
	s.Mounts = append(s.Mounts, mount)
	return err
}

// NewDirect returns caches in a directory that the job writes directly.
func NewDirect(directories Directories, project Project) (*Set, error) {
	s := &Set{CargoHome: filepath.Join(directories.Shared, cargoHome), layers: []layer{{name: General, upper: directories.General}}}
	s.setGeneralVariables(directories.General, project)
	s.Readable = []string{directories.SetupShared}
	s.Variables = append(s.Variables, "MAVEN_OPTS=-Dmaven.repo.local.tail="+filepath.Join(directories.SetupShared, mavenRepository))
	err := os.MkdirAll(directories.General, 0o700)
	for _, d := range definitions {
		if d.variable == "" && d.markers != nil && d.isUsedBy(project) {
			err = errors.Join(err, linkIntoGeneral(directories, d))
		}
		if d.name != PnpmStore || d.isUsedBy(project) {
			s.setVariables(d, filepath.Join(directories.Shared, d.name), directories.VisibleHome)
		}
		if d.name != goModules || !d.isUsedBy(project) {
			continue
		}
		if downloads := filepath.Join(d.findUserPath(os.Getenv("HOME")), "cache/download"); isDirectory(downloads) {
			s.goDownloads = downloads
			s.Readable = append(s.Readable, downloads)
		}
	}
	return s, err
}

// linkIntoGeneral shares a cache that no variable can move.
func linkIntoGeneral(directories Directories, d definition) error {
	shared := filepath.Join(directories.Shared, d.name)
	link := filepath.Join(directories.General, filepath.Base(d.defaultPath))
	return errors.Join(filetree.RemoveAll(link), os.MkdirAll(shared, 0o700), os.Symlink(shared, link))
}

// setGeneralVariables lets `go install`, `cargo install` and `uv python install` write the general cache, as the user's own
// directories for those are read-only.
func (s *Set) setGeneralVariables(general string, project Project) {
	s.Variables = append(s.Variables, "XDG_CACHE_HOME="+general, "GOPATH="+filepath.Join(general, "go"))
	if slices.Contains(project.Ecosystems, ecosystem.Rust) {
		installRoot := filepath.Join(general, "cargo-install")
		s.Variables = append(s.Variables, "CARGO_INSTALL_ROOT="+installRoot, "PATH="+os.Getenv("PATH")+":"+filepath.Join(installRoot, "bin"))
	}
	if os.Getenv("UV_PYTHON_INSTALL_DIR") == "" && !isDirectory(filepath.Join(os.Getenv("HOME"), ".local/share/uv/python")) {
		s.Variables = append(s.Variables, "UV_PYTHON_INSTALL_DIR="+filepath.Join(general, "uv-python"))
	}
}

func (s *Set) setVariables(d definition, path, home string) {
	if d.variable != "" {
		s.Variables = append(s.Variables, d.variable+"="+path)
	}
	switch d.name {
	case PnpmStore: // from version 11 on
		s.Variables = append(s.Variables, "pnpm_config_store_dir="+path)
	case mavenRepository: // Java ignores HOME
		s.Variables = append(s.Variables, "MAVEN_OPTS=-Duser.home="+home+" -Dmaven.repo.local="+path)
	}
}

// AddGoDownloads returns NAME=value entries with the user's module downloads as the first module proxy, where the user's
// cache is no layer.
func (s *Set) AddGoDownloads(entries []string) []string {
	if s.goDownloads == "" {
		return entries
	}
	var proxies string
	for _, entry := range entries {
		if value, isProxyList := strings.CutPrefix(entry, "GOPROXY="); isProxyList {
			proxies = value
		}
	}
	if proxies == "" {
		proxies = readDefaultGoProxies()
	}
	own := url.URL{Scheme: "file", Path: s.goDownloads}
	return append(entries, "GOPROXY="+strings.ReplaceAll(own.String(), ",", "%2C")+","+cmp.Or(proxies, "direct"))
}

// PromoteLayers moves what the job downloaded or compiled into the shared directory. The job's processes must have ended.
func (s *Set) PromoteLayers() error {
	var err error
	for _, l := range s.layers {
		if l.name == General {
			continue
		}
		var skip func(string) bool
		if l.name == mavenRepository {
			skip = holdsInstalledArtifact
		}
		err = errors.Join(err, filetree.MergeUpperLayer(l.upper, l.shared, skip))
	}
	return err
}

// ListUnshared returns the directories with what PromoteLayers leaves, by the names of their caches.
func (s *Set) ListUnshared() map[string]string {
	directories := map[string]string{}
	for _, l := range s.layers {
		if l.name == General || l.name == mavenRepository {
			directories[l.name] = l.upper
		}
	}
	return directories
}

// holdsInstalledArtifact reports whether `mvn install` wrote a directory. That is build output, and not a download.
func holdsInstalledArtifact(directory string) bool {
	metadata, _ := os.ReadFile(filepath.Join(directory, "maven-metadata-local.xml")) // most directories have none
	return strings.Contains(string(metadata), "<versioning>")
}
