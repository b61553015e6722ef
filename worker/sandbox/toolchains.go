package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/worker/sandbox/supervisor"
)

// toolchainManagers hold installed toolchains, each in the directory that its variable names, or else in the default
// one under the home directory. Commands may have another HOME, so they always get the variable.
var toolchainManagers = []struct{ variable, defaultDirectory string }{
	{"RUSTUP_HOME", ".rustup"},
	{"PYENV_ROOT", ".pyenv"},
	{"RBENV_ROOT", ".rbenv"},
	{"NVM_DIR", ".nvm"},
	{"VOLTA_HOME", ".volta"},
	{"FNM_DIR", ".local/share/fnm"},
	{"ASDF_DATA_DIR", ".asdf"},
	{"MISE_DATA_DIR", ".local/share/mise"},
	{"SDKMAN_DIR", ".sdkman"},
	{"UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"},
	{"GOROOT", ""},
	{"JAVA_HOME", ""},
	{"ANDROID_HOME", ""},
	{"DOTNET_ROOT", ""},
	{"CONDA_PREFIX", ""},
	{"VIRTUAL_ENV", ""},
}

var (
	// installationMarkers show that a directory is nothing but an installation: of Go, Python, conda, Java, Maven or
	// Homebrew.
	installationMarkers = []string{"go.env", "pyvenv.cfg", "conda-meta", "lib/jvm.cfg", "bin/m2.conf", "Cellar"}
	// installationParts are what programs need from the directory above their own. The rest of it stays hidden, because
	// tools keep their credentials there, as in ~/.cargo and ~/.docker.
	installationParts = []string{"lib", "lib64", "libexec", "include", "share"}
)

// addOnDirectory is where software that is no part of the system gets one directory for each package or vendor.
const addOnDirectory = "/opt"

// toolchainFinder finds the programs on PATH that are outside the system's directories, and what they need to run.
type toolchainFinder struct {
	lookup lookupFunc
	homes  []string
	system []supervisor.Rule
}

func (f toolchainFinder) listPaths() []string {
	var paths []string
	var scanned []string
	addOns, _ := os.ReadDir(addOnDirectory) // it need not exist
	for _, entry := range filepath.SplitList(f.lookup.get("PATH")) {
		bin, err := filepath.EvalSymlinks(entry)
		if err != nil || !filepath.IsAbs(entry) {
			continue
		}
		if !isProject(bin) {
			paths = append(paths, entry)
		}
		if slices.Contains(scanned, bin) {
			continue
		}
		scanned = append(scanned, bin)
		paths = append(paths, f.listInstallation(bin)...)
		// The package manager's directories have hundreds of symlinks, and they lead only to the system and to add-ons.
		if filepath.Dir(bin) != "/usr" || len(addOns) > 0 {
			paths = append(paths, f.listLinkedPrograms(bin)...)
		}
	}
	for _, manager := range toolchainManagers {
		paths = append(paths, f.lookup.findDirectory(manager.variable, manager.defaultDirectory))
	}
	return append(paths, f.lookup.joinHome(".tool-versions"))
}

// holdsUserFiles reports whether a path is too wide to be a toolchain: a home directory, or a temporary one.
func (f toolchainFinder) holdsUserFiles(path string) bool {
	contains := func(directory string) bool { return supervisor.IsWithin(directory, path) }
	return slices.ContainsFunc(f.homes, contains) || slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/private/tmp"}, contains)
}

// listInstallation returns a directory of programs and what belongs to it.
func (f toolchainFinder) listInstallation(bin string) []string {
	prefix := filepath.Dir(bin)
	addOn := findAddOn(bin)
	switch {
	case isVisible(f.system, bin):
		return nil
	case addOn != "":
		return []string{addOn}
	case isProject(bin):
		return listPrograms(bin)
	case filepath.Base(bin) == "bin" && isProject(prefix) && !f.holdsUserFiles(prefix):
		pythonLibraries, _ := filepath.Glob(filepath.Join(prefix, "lib", "python*")) // the project may be a virtual environment too
		return append(pythonLibraries, bin, filepath.Join(prefix, "pyvenv.cfg"))
	case filepath.Base(prefix) == "node_modules": // its programs load the packages beside their own
		return []string{prefix}
	case filepath.Base(bin) != "bin" || f.holdsUserFiles(prefix):
		return []string{bin}
	case filepath.Base(prefix) == ".local": // its share directory holds every application's data
		return []string{bin, filepath.Join(prefix, "lib")}
	case isInstallation(prefix):
		return append([]string{prefix}, f.listBaseInterpreter(prefix)...)
	}
	return append(joinEach(prefix, installationParts), bin)
}

func isInstallation(directory string) bool {
	return slices.ContainsFunc(joinEach(directory, installationMarkers), pathExists)
}

// listBaseInterpreter returns the Python installation that a virtual environment was created from.
func (f toolchainFinder) listBaseInterpreter(environment string) []string {
	interpreter, err := filepath.EvalSymlinks(filepath.Join(environment, "bin", "python"))
	if err != nil || supervisor.IsBelow(interpreter, environment) {
		return nil
	}
	return f.listInstallation(filepath.Dir(interpreter))
}

// findAddOn returns the entry of addOnDirectory that holds path, unless that is a project.
func findAddOn(path string) string {
	rest, isAddOn := strings.CutPrefix(path, addOnDirectory+"/")
	name, _, _ := strings.Cut(rest, "/")
	directory := filepath.Join(addOnDirectory, name)
	if !isAddOn || isProject(directory) {
		return ""
	}
	return directory
}

// listLinkedPrograms returns the programs that symlinks in bin lead to, as pipx and uv create them, with their
// installations.
func (f toolchainFinder) listLinkedPrograms(bin string) []string {
	var paths []string
	entries, _ := os.ReadDir(bin) // an unreadable directory has no programs
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		link := filepath.Join(bin, entry.Name())
		if text, _ := os.Readlink(link); !strings.Contains(text, "/") {
			continue
		}
		target, _ := filepath.EvalSymlinks(link)
		if isVisible(f.system, target) || !isProgram(target) {
			continue
		}
		paths = append(paths, link)
		directory := filepath.Dir(target)
		project, _, isPackage := strings.Cut(target, "/node_modules/")
		switch {
		case isPackage: // it loads the packages beside its own
			paths = append(paths, filepath.Join(project, "node_modules"))
		case filepath.Base(directory) == "bin" || findAddOn(directory) != "":
			paths = append(paths, f.listInstallation(directory)...)
		}
	}
	return paths
}

func listPrograms(directory string) []string {
	entries, _ := os.ReadDir(directory) // an unreadable directory has no programs
	var programs []string
	for _, entry := range entries {
		if path := filepath.Join(directory, entry.Name()); isProgram(path) && !strings.HasPrefix(entry.Name(), ".") {
			programs = append(programs, path)
		}
	}
	return programs
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
}
