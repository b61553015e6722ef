//go:build toolchains

package network

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network/credential"
)

// toolchainCase installs one package. In its files, @URL@ is the registry's URL and @PREFIX@ is that without the scheme.
type toolchainCase struct {
	name      string
	ecosystem ecosystem.Name
	serve     func(packageServer, http.ResponseWriter, *http.Request)
	// userFiles configure the private registry, which expects authorization.
	userFiles     map[string]string
	authorization string
	projectFiles  map[string]string
	script        string
	// lockFile, if set, must have the registry's URL afterwards.
	lockFile string
	// supportsSharedLoopback is true if the tool has a proxy setting that takes precedence over NO_PROXY.
	supportsSharedLoopback bool
}

const (
	mavenProject = `<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId><packaging>pom</packaging>
		<parent><groupId>com.example</groupId><artifactId>util</artifactId><version>1</version><relativePath/></parent></project>`
	mavenSettings = `<settings><servers><server><id>house</id><username>user</username><password>%s</password></server></servers>
		<mirrors><mirror><id>house</id><mirrorOf>*</mirrorOf><url>@URL@</url></mirror></mirrors></settings>`
	mavenScript = `MAVEN_OPTS="-Duser.home=$HOME $MAVEN_OPTS" mvn --batch-mode validate`
)

var (
	bearerAuthorization = "Bearer " + testToken
	basicAuthorization  = "Basic " + credential.EncodeBasic("user", testToken)
	npmUserFiles        = map[string]string{".npmrc": "@house:registry=@URL@/\n@PREFIX@/:_authToken=${HOUSE_TOKEN}\n"}
	npmProjectFiles     = map[string]string{"package.json": `{"name": "app", "dependencies": {"@house/util": "1.0.0"}}`}
)

var toolchainCases = []toolchainCase{
	{
		name: "npm", ecosystem: ecosystem.Node, serve: packageServer.serveNpm, userFiles: npmUserFiles, authorization: bearerAuthorization,
		projectFiles: npmProjectFiles, script: "npm install --no-audit --no-update-notifier --fetch-retries=0", lockFile: "package-lock.json",
	},
	{
		name: "pnpm", ecosystem: ecosystem.Node, serve: packageServer.serveNpm, userFiles: npmUserFiles, authorization: bearerAuthorization,
		projectFiles: npmProjectFiles, script: "pnpm install --config.update-notifier=false --fetch-retries=0", supportsSharedLoopback: true,
	},
	{
		name: "Yarn1", ecosystem: ecosystem.Node, serve: packageServer.serveNpm, userFiles: npmUserFiles, authorization: bearerAuthorization,
		projectFiles: npmProjectFiles, script: "yarn install --non-interactive", lockFile: "yarn.lock", supportsSharedLoopback: true,
	},
	{
		name: "Yarn4", ecosystem: ecosystem.Node, serve: packageServer.serveNpm, authorization: bearerAuthorization,
		userFiles: map[string]string{
			".yarnrc.yml": "unsafeHttpWhitelist: [127.0.0.1]\nnpmScopes:\n  house:\n    npmRegistryServer: '@URL@'\n    npmAlwaysAuth: true\n    npmAuthToken: ${HOUSE_TOKEN}\n",
		},
		projectFiles: npmProjectFiles, script: "YARN_ENABLE_TELEMETRY=0 yarn-berry install", supportsSharedLoopback: true,
	},
	{
		name: "pip", ecosystem: ecosystem.Python, serve: packageServer.servePython, authorization: basicAuthorization,
		userFiles: map[string]string{".config/pip/pip.conf": "[global]\nindex-url = @URL_WITH_LOGIN@/simple\n"},
		script:    "pip3 install --disable-pip-version-check --no-input --target=packages util", supportsSharedLoopback: true,
	},
	{
		name: "uv", ecosystem: ecosystem.Python, serve: packageServer.servePython, authorization: basicAuthorization,
		userFiles: map[string]string{
			".config/uv/uv.toml": "[[index]]\nurl = '@URL@/simple'\ndefault = true\nauthenticate = 'always'\n",
			".netrc":             "machine @HOST@ login user password " + testToken,
		},
		projectFiles: map[string]string{"pyproject.toml": "[project]\nname = 'app'\nversion = '1'\ndependencies = ['util']\n"},
		script:       "uv sync --no-python-downloads", lockFile: "uv.lock",
	},
	{
		name: "cargo", ecosystem: ecosystem.Rust, serve: packageServer.serveCargo, authorization: testToken,
		userFiles: map[string]string{
			".cargo/config.toml":      "[registry]\nglobal-credential-providers = ['cargo:token']\n[registries.my-house]\nindex = 'sparse+@URL@/index/'\n",
			".cargo/credentials.toml": "[registries.my-house]\ntoken = '" + testToken + "'\n",
		},
		projectFiles: map[string]string{"Cargo.toml": "[package]\nname = 'app'\nversion = '1.0.0'\n", "src/lib.rs": ""},
		script:       `printf '[dependencies]\nutil = { version = "1"%s }\n' "${CARGO_REGISTRIES_MY_HOUSE_TOKEN:+, registry = 'my-house'}" >> Cargo.toml; cargo fetch`,
		lockFile:     "Cargo.lock",
	},
	{
		name: "mvn", ecosystem: ecosystem.Maven, serve: packageServer.serveMaven, authorization: basicAuthorization,
		userFiles:    map[string]string{".m2/settings.xml": fmt.Sprintf(mavenSettings, "${env.HOUSE_TOKEN}")},
		projectFiles: map[string]string{"pom.xml": mavenProject}, script: mavenScript, supportsSharedLoopback: true,
	},
	{
		name: "go", ecosystem: ecosystem.Go, serve: packageServer.serveGo, authorization: basicAuthorization,
		userFiles:    map[string]string{"goenv": "GOPROXY=@URL@\n", ".netrc": "machine @HOST@ login user password " + testToken},
		projectFiles: map[string]string{"go.mod": "module app\ngo 1.21\nrequire example.com/util v1.0.0\n"},
		script:       "GONOSUMDB=example.com GOFLAGS=-modcacherw go mod download example.com/util",
	},
}

// newToolchainFixture returns a fixture whose worker finds the machine's toolchains, and none of its user's settings.
func newToolchainFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.variables["HOUSE_TOKEN"] = testToken
	f.variables["GOENV"] = filepath.Join(f.home, "goenv")
	f.variables["XDG_CONFIG_HOME"] = filepath.Join(f.home, ".config")
	f.variables["PATH"] = os.Getenv("PATH")
	f.variables["RUSTUP_HOME"] = cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))
	return f
}

// runScript runs script in a new project with the job's environment, and returns the project's directory.
func (f *fixture) runScript(job *testJob, files map[string]string, script string) string {
	f.t.Helper()
	directory := f.t.TempDir()
	writeFiles(f.t, directory, files)
	command := exec.CommandContext(f.t.Context(), "/bin/sh", "-ec", script)
	command.Dir = directory
	command.Env = append(job.Environment(), "HOME="+job.config.HomeDirectory, "CARGO_HOME="+job.config.CargoHome,
		"PATH="+f.variables["PATH"], "RUSTUP_HOME="+f.variables["RUSTUP_HOME"], "TMPDIR="+f.t.TempDir())
	output, err := command.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s\ndenials: %q", script, err, output, job.Denials())
	}
	return directory
}

// configurePrivateRegistry writes the user's files for the registry at origin. It returns the registry, which demands
// the credential, and its count of authorized requests.
func (f *fixture) configurePrivateRegistry(testCase toolchainCase, origin string) (http.Handler, *atomic.Int64) {
	location, err := url.Parse(origin + "/house")
	requireNoError(f.t, err)
	replacer := strings.NewReplacer("@URL@", location.String(), "@PREFIX@", "//"+location.Host+location.Path, "@HOST@", location.Hostname(),
		"@URL_WITH_LOGIN@", strings.Replace(location.String(), "://", "://user:"+testToken+"@", 1))
	for name, content := range testCase.userFiles {
		writeFiles(f.t, f.home, map[string]string{name: replacer.Replace(content)})
	}
	authorizedCount := new(atomic.Int64)
	return http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != testCase.authorization {
			writer.WriteHeader(http.StatusUnauthorized)
			return
		}
		authorizedCount.Add(1)
		testCase.serve(packageServer{t: f.t, downloadURL: location.String()}, writer, request)
	}), authorizedCount
}

func (f *fixture) requirePrivateInstall(testCase toolchainCase, job *testJob, origin string, authorizedCount *atomic.Int64) {
	directory := f.runScript(job, testCase.projectFiles, testCase.script)
	if authorizedCount.Load() == 0 {
		f.t.Error("the registry received no request with the credential")
	}
	job.requireNoSecret(testToken)
	if testCase.lockFile != "" {
		content, err := os.ReadFile(filepath.Join(directory, testCase.lockFile))
		requireNoError(f.t, err)
		requireContains(f.t, string(content), origin+"/house/")
	}
}

func (f *fixture) installFromTLSRegistry(testCase toolchainCase) {
	const origin = "https://registry.example.com"
	handler, authorizedCount := f.configurePrivateRegistry(testCase, origin)
	f.addHost("registry.example.com", privateAddress, handler)
	f.requirePrivateInstall(testCase, f.openJob(f.newService(), JobConfig{}), origin, authorizedCount)
}

func TestToolchainInstallsFromAPrivateRegistryOverTLS(t *testing.T) {
	for _, testCase := range toolchainCases {
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			newToolchainFixture(t).installFromTLSRegistry(testCase)
		})
	}
}

func TestToolchainInstallsFromAPrivateRegistryOnLoopback(t *testing.T) {
	for _, testCase := range toolchainCases {
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			f := newToolchainFixture(t)
			// The forwarder takes the registry's port, and the fixture's dialer maps that port to the real server.
			forwarder, err := net.Listen("tcp", "127.0.0.1:0")
			requireNoError(t, err)
			defer forwarder.Close()
			origin := "http://" + forwarder.Addr().String()
			handler, authorizedCount := f.configurePrivateRegistry(testCase, origin)
			f.servers[forwarder.Addr().String()] = f.startServer("", handler).Listener.Addr().String()
			job := f.openJob(f.newService(), JobConfig{Listen: func(port int) (net.Listener, error) {
				if port != 0 {
					return forwarder, nil
				}
				return net.Listen("tcp", "127.0.0.1:0")
			}})
			f.requirePrivateInstall(testCase, job, origin, authorizedCount)
		})
	}
}

func TestToolchainInstallsFromAPrivateRegistryOnASharedLoopback(t *testing.T) {
	for _, testCase := range toolchainCases {
		if !testCase.supportsSharedLoopback {
			continue
		}
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			f := newToolchainFixture(t)
			router := http.NewServeMux()
			origin := f.startServer("", router).URL
			handler, authorizedCount := f.configurePrivateRegistry(testCase, origin)
			router.Handle("/", handler)
			f.requirePrivateInstall(testCase, f.openJob(f.newService(), JobConfig{SharesLoopback: true}), origin, authorizedCount)
		})
	}
}

func TestToolchainEncryptedMavenPasswordIsDecrypted(t *testing.T) {
	f := newToolchainFixture(t)
	encrypt := func(option, password string) string {
		command := exec.CommandContext(t.Context(), "mvn", "--batch-mode", option, password)
		command.Env = append(os.Environ(), "MAVEN_OPTS=-Duser.home="+f.home)
		output, err := command.Output()
		requireNoError(t, err)
		return string(output[strings.IndexByte(string(output), '{') : strings.IndexByte(string(output), '}')+1])
	}
	master := encrypt("--encrypt-master-password", "made-up-master")
	writeFiles(t, f.home, map[string]string{".m2/settings-security.xml": "<settingsSecurity><master>" + master + "</master></settingsSecurity>"})
	testCase := toolchainCases[slices.IndexFunc(toolchainCases, func(c toolchainCase) bool { return c.name == "mvn" })]
	testCase.userFiles = map[string]string{".m2/settings.xml": fmt.Sprintf(mavenSettings, encrypt("--encrypt-password", testToken))}
	f.installFromTLSRegistry(testCase)
}

// The simulated network answers for every name, so the test names no real registry. Package files are on a second host.
func TestToolchainDefaultHostsAreLearned(t *testing.T) {
	for _, testCase := range toolchainCases {
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			f := newToolchainFixture(t)
			handler := http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
				packages := packageServer{t: t, downloadURL: "https://files.example.com"}
				if testCase.ecosystem == ecosystem.Node { // npm's default registry serves its own tarballs
					packages.downloadURL = "https://" + request.Host
				}
				testCase.serve(packages, writer, request)
			})
			f.addHost("files.example.com", privateAddress, handler)
			f.servers[privateAddress+":443"] = f.startServerForEveryName(handler)
			service := f.newService()
			service.variableNames = append(service.variableNames, "RUSTUP_HOME")
			service.resolve = func(context.Context, string, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr(privateAddress)}, nil
			}
			job := f.openJob(service, configWithEcosystems(testCase.ecosystem))
			f.runScript(job, testCase.projectFiles, testCase.script)

			hosts, err := ReadRecordedHosts(f.stateDirectory, "repo")
			requireNoError(t, err)
			requireContains(t, fmt.Sprint(hosts), "the default of ")
			denial := job.getURL("http://other.example.com/")
			requireContains(t, denial, "403 ", "network key.")
		})
	}
}

// startServerForEveryName starts a TLS server with a certificate for any name, and returns its address.
func (f *fixture) startServerForEveryName(handler http.Handler) string {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		return f.authority.IssueCertificate(hello.ServerName)
	}}
	server.StartTLS()
	f.t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
