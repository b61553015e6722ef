package sandbox

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/worker/sandbox/supervisor"
)

var (
	// systemPaths hold the operating system, on Linux and on macOS. The files at the end can be symlinks into /run.
	systemPaths = strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /sys /snap /nix/store /nix/var/nix/profiles
		/gnu/store /run/current-system /var/lib/dpkg /var/lib/ca-certificates /var/lib/texmf /var/cache/fontconfig
		/System/Library /System/Cryptexes /System/Volumes/Preboot /Library /Applications /var/db/timezone /var/db/dyld /var/select
		/etc/resolv.conf /etc/localtime`)

	// systemSecrets are readable by a worker that runs as root, or as the service's own user.
	systemSecrets = strings.Fields(`/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private
		/etc/pki/tls/private /etc/muster /etc/kubernetes /etc/krb5.keytab /Library/Keychains /run/secrets /usr/local/src`)

	// systemSources are the name prefixes in /usr/src that belong to the system. Containers put applications there too.
	systemSources = strings.Fields("linux kernels googletest gtest gmock rustc debug")

	// credentials are hidden with the home directory already. Naming them keeps them hidden where they are symlinks to
	// another directory, and where a directory above them is granted.
	credentials = strings.Fields(`.ssh .gnupg .aws .azure .kube .docker/config.json .config/gh .config/gcloud
		.config/git/credentials .git-credentials .netrc .npmrc .pypirc .cargo/credentials .cargo/credentials.toml
		.claude/.credentials.json .codex/auth.json .local/share/keyrings`)

	// credentialVariables name credentials, or directories that hold some, which may are outside the home directory.
	credentialVariables = strings.Fields(`AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR
		CLOUDSDK_CONFIG GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR GNUPGHOME NETRC
		NPM_CONFIG_USERCONFIG CREDENTIALS_DIRECTORY`)
)

// newDefaultPolicy makes the system and the toolchains readable, except what chosen hides.
func newDefaultPolicy(chosen policy, toolchainPaths []string) policy {
	var p policy
	p.addRules(readable, systemPaths...)
	system := slices.Clone(p.rules)
	homes := listHomeDirectories()
	p.addRules(hidden, listCredentials(homes)...)
	secrets := slices.Concat(p.rules[len(system):], chosen.rules)
	p.addRules(hidden, listSystemProjects()...)
	for _, home := range homes {
		if isVisible(system, home) && !slices.Contains(systemPaths, home) {
			p.addRules(hidden, home)
		}
	}
	finder := toolchainFinder{lookup: os.LookupEnv, homes: homes, system: slices.Clone(p.rules)}
	for _, path := range append(finder.listPaths(), toolchainPaths...) {
		target, err := filepath.EvalSymlinks(path)
		if err == nil && !isPrivate(secrets, target) && !finder.holdsUserFiles(target) {
			p.addRules(readable, path)
		}
	}
	return p
}

// listHomeDirectories returns resolved paths. Accounts without a home often have "/" as theirs, which is left out.
func listHomeDirectories() []string {
	var homes policy
	homes.addRules(hidden, os.Getenv("HOME"), os.Getenv("XDG_CONFIG_HOME"), os.Getenv("XDG_RUNTIME_DIR"))
	if account, err := user.Current(); err == nil {
		homes.addRules(hidden, account.HomeDir)
	}
	return slices.DeleteFunc(supervisor.SelectPaths(homes.rules, hidden), func(path string) bool { return path == "/" })
}

func listCredentials(homes []string) []string {
	paths := slices.Clone(systemSecrets)
	for _, home := range homes {
		paths = append(paths, joinEach(home, credentials)...)
	}
	for _, name := range credentialVariables {
		paths = append(paths, filepath.SplitList(os.Getenv(name))...)
	}
	return append(paths, joinEach(os.Getenv("CARGO_HOME"), []string{"credentials", "credentials.toml"})...)
}

// listSystemProjects finds the projects that were put among the system's directories.
func listSystemProjects() []string {
	var projects []string
	for _, parent := range []string{"/usr", "/usr/local", "/usr/src"} {
		entries, _ := os.ReadDir(parent) // it need not exist
		for _, entry := range entries {
			path := filepath.Join(parent, entry.Name())
			isSystemSource := func(prefix string) bool { return strings.HasPrefix(entry.Name(), prefix) }
			if entry.IsDir() && (isProject(path) || parent == "/usr/src" && !slices.ContainsFunc(systemSources, isSystemSource)) {
				projects = append(projects, path)
			}
		}
	}
	return projects
}

// isProject reports whether a directory is a checkout or a deployed application. Homebrew is a checkout too.
func isProject(directory string) bool {
	isHomebrew := strings.EqualFold(filepath.Base(directory), "homebrew") || pathExists(filepath.Join(directory, "Cellar"))
	return !isHomebrew && slices.ContainsFunc(joinEach(directory, []string{".git", ".env"}), pathExists)
}
