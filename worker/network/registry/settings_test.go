package registry

import (
	"errors"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/worker/network/credential"
)

const secret = "made-up-secret-7731"

var basicSecret = "Basic " + credential.EncodeBasic("user", secret)

func loadSettings(t *testing.T, files, variables map[string]string) *Settings {
	t.Helper()
	home := t.TempDir()
	for name, content := range files {
		path := filepath.Join(home, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	environment := map[string]string{"HOME": home, "XDG_CONFIG_HOME": filepath.Join(home, ".config"), "GOENV": filepath.Join(home, "goenv"), "HOUSE_TOKEN": secret}
	maps.Copy(environment, variables)
	return Load(func(name string) (string, bool) {
		value, isSet := environment[name]
		return value, isSet
	}, slices.Collect(maps.Keys(environment)))
}

// renderJobView returns all that a job gets.
func renderJobView(settings *Settings) string {
	view := fmt.Sprintf("%v\n%s\n", settings.Variables, settings.CargoConfig)
	for _, file := range settings.BuildHomeFiles(JobProxy{}) {
		view += string(file.Content)
	}
	return view
}

var settingsCases = map[string]struct {
	files, variables map[string]string
	// path is a download from r.example.com, and authorization is its expected header.
	path, authorization string
	kept                string
}{
	"npm token": {
		files: map[string]string{".npmrc": "; comment\nregistry = 'https://r.example.com/npm/' # main\n//r.example.com/npm/:_authToken=\"${HOUSE_TOKEN}\"\n" +
			"# _authToken=" + secret + "\ncache=/removed\nprefix=/removed\nalways-auth=removed\nlegacy-peer-deps=true\n"},
		path: "/npm/a", authorization: "Bearer " + secret, kept: "legacy-peer-deps=true",
	},
	"npm password": {
		files: map[string]string{".npmrc": "@auth0:registry=https://r.example.com\n//r.example.com/:username=user\n//r.example.com/:_password=bWFkZS11cC1zZWNyZXQtNzczMQ==\n"},
		path:  "/a", authorization: basicSecret, kept: `@auth0:registry="https://r.example.com"`,
	},
	"npm variables": {
		variables: map[string]string{"npm_config_registry": "https://r.example.com/", "npm_config_//r.example.com/:_authToken": secret, "npm_config_local_prefix": "/removed"},
		path:      "/a", authorization: "Bearer " + secret, kept: "npm_config_registry:https://r.example.com/",
	},
	"Yarn 1": {
		files: map[string]string{".yarnrc": "# comment\nregistry \"https://r.example.com\"\ncache-folder /removed\n", ".npmrc": "_authToken=" + secret},
		path:  "/a", authorization: "Bearer " + secret, kept: `"registry" "https://r.example.com"`,
	},
	"Yarn 2 scope": {
		files: map[string]string{".yarnrc.yml": "globalFolder: /removed\nnodeLinker: pnpm\nnpmScopes:\n  house:\n    npmRegistryServer: ${UNSET:-https://r.example.com}\n" +
			"    npmAuthIdent: user:${HOUSE_TOKEN}\n"},
		path: "/@house/a", authorization: basicSecret, kept: "nodeLinker: pnpm",
	},
	"Yarn 2 registry": {
		files: map[string]string{".yarnrc.yml": "npmRegistryServer: https://r.example.com\nnpmRegistries:\n  //r.example.com:\n    npmAuthToken: " + secret + "\n"},
		path:  "/a", authorization: "Bearer " + secret, kept: "npmRegistryServer: https://r.example.com",
	},
	"Corepack": {
		variables: map[string]string{"COREPACK_NPM_REGISTRY": "https://r.example.com", "COREPACK_NPM_TOKEN": secret},
		path:      "/pnpm", authorization: "Bearer " + secret, kept: "COREPACK_NPM_REGISTRY:https://r.example.com",
	},
	"pip": {
		files: map[string]string{".config/pip/pip.conf": "[global]\ncache-dir = /removed\nextra_index_url =\n    https://public.example.com/simple\n" +
			"    # comment\n    https://user:" + secret + "@r.example.com/pypi/simple\ntimeout: 60\n"},
		path: "/pypi/packages/a.whl", authorization: basicSecret, kept: "extra-index-url = https://public.example.com/simple https://r.example.com/pypi/simple\ntimeout = 60",
	},
	"uv": {
		files:     map[string]string{".config/uv/uv.toml": "cache-dir = '/removed'\n[[index]]\nname = 'my-house'\nurl = 'https://r.example.com/simple'\nauthenticate = 'removed'\n"},
		variables: map[string]string{"UV_INDEX_MY_HOUSE_USERNAME": "user", "UV_INDEX_MY_HOUSE_PASSWORD": secret},
		path:      "/simple/a/", authorization: basicSecret, kept: "url = 'https://r.example.com/simple'",
	},
	"Cargo": {
		files: map[string]string{
			".cargo/config.toml": "[registries.my-house]\nindex = 'sparse+https://r.example.com/index/'\n[build]\ntarget-dir = '/removed'\ntarget = 'wasm32'\n" +
				"[env]\nAPI_TOKEN = { value = '" + secret + "' }\n",
			".cargo/credentials.toml": "[registries.my-house]\ntoken = '" + secret + "'\n",
		},
		path: "/api/v1/crates/a/1.0.0/download", authorization: secret, kept: "target = 'wasm32'",
	},
	"Maven": {
		files: map[string]string{".m2/settings.xml": `<settings xmlns="urn:example"><localRepository>/removed</localRepository>
			<servers><server><id>m</id><username>user</username><password>${env.HOUSE_TOKEN}</password></server></servers>
			<mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://r.example.com/maven</url></mirror></mirrors>
			<profiles><profile><properties><gpg.passphrase>` + secret + `</gpg.passphrase></properties></profile></profiles></settings>`},
		path: "/maven/a.pom", authorization: basicSecret, kept: "<mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://r.example.com/maven</url></mirror>",
	},
	"Go with netrc": {
		files: map[string]string{"goenv": "GOPROXY=r.example.com/go|direct\n", ".netrc": "machine r.example.com login user password " + secret + "\n"},
		path:  "/go/example.com/a/@v/list", authorization: basicSecret, kept: "GOPROXY:https://r.example.com/go|direct",
	},
	"Go with user information": {
		variables: map[string]string{"GOPROXY": "https://public.example.com,https://user:" + secret + "@r.example.com,off"},
		path:      "/example.com/a/@v/list", authorization: basicSecret, kept: "GOPROXY:https://public.example.com,https://r.example.com,off",
	},
}

func TestCredentialsStayInTheWorkerAndHarmlessSettingsReachTheJob(t *testing.T) {
	for name, testCase := range settingsCases {
		t.Run(name, func(t *testing.T) {
			settings := loadSettings(t, testCase.files, testCase.variables)
			header := credential.SelectHeader(settings.Credentials, httptest.NewRequest("GET", testCase.path, nil))
			if header.Get("Authorization") != testCase.authorization {
				t.Errorf("header %v, from the credentials %+v", header, settings.Credentials)
			}
			isExpectedHost := func(registry Registry) bool { return registry.Endpoint.String() == "r.example.com:443" }
			if !slices.ContainsFunc(settings.Registries, isExpectedHost) || !slices.Contains(settings.Secrets, secret) || settings.Warnings != nil {
				t.Errorf("registries %v, secrets %q, warnings %q", settings.Registries, settings.Secrets, settings.Warnings)
			}
			view := renderJobView(settings)
			if strings.Contains(view, secret) || strings.Contains(view, "removed") || !strings.Contains(view, testCase.kept) {
				t.Errorf("the job gets:\n%s", view)
			}

			windowsFiles := map[string]string{}
			for fileName, content := range testCase.files {
				windowsFiles[fileName] = toWindowsText(content)
			}
			windowsSettings := loadSettings(t, windowsFiles, testCase.variables)
			if renderJobView(windowsSettings) != view || fmt.Sprint(windowsSettings.Credentials) != fmt.Sprint(settings.Credentials) {
				t.Errorf("with CRLF and a byte order mark, the job gets:\n%s", renderJobView(windowsSettings))
			}
		})
	}
}

func TestInvalidFileIsReportedAndHidden(t *testing.T) {
	for _, name := range []string{".yarnrc.yml", ".config/pip/pip.conf", ".config/uv/uv.toml", ".cargo/config.toml", ".m2/settings.xml"} {
		settings := loadSettings(t, map[string]string{name: "[<token " + secret}, nil)
		view := renderJobView(settings)
		warnings := strings.Join(settings.Warnings, "\n")
		isHidden := slices.ContainsFunc(settings.SecretFiles, func(path string) bool { return strings.HasSuffix(path, name) })
		if !strings.Contains(warnings, name+" is not valid") || !strings.Contains(view, "is not valid") || strings.Contains(view+warnings, secret) || !isHidden {
			t.Errorf("%s: warnings %q, secret files %q, and the job gets:\n%s", name, warnings, settings.SecretFiles, view)
		}
	}
}

func TestSecretVariableInAURLPathDoesNotReachTheJob(t *testing.T) {
	settings := loadSettings(t, map[string]string{".npmrc": "registry=https://r.example.com/${HOUSE_TOKEN}/"}, nil)
	if strings.Contains(renderJobView(settings), secret) || len(settings.Warnings) != 1 {
		t.Errorf("warnings %q, and the job gets:\n%s", settings.Warnings, renderJobView(settings))
	}
}

func TestTargetOfALinkedSettingsFileIsSecret(t *testing.T) {
	directory, err := filepath.EvalSymlinks(t.TempDir())
	link := filepath.Join(directory, "link")
	target := filepath.Join(directory, "npmrc")
	err = errors.Join(err, os.WriteFile(target, []byte("_authToken="+secret), 0o600), os.Symlink(target, link))
	if err != nil {
		t.Fatal(err)
	}
	files := loadSettings(t, nil, map[string]string{"NPM_CONFIG_USERCONFIG": link}).SecretFiles
	if !slices.Contains(files, link) || !slices.Contains(files, target) {
		t.Errorf("secret files: %q", files)
	}
}

func TestStripUserinfo(t *testing.T) {
	for rawURL, expected := range map[string]string{
		"https://example.com/@scope/a":        "https://example.com/@scope/a",
		"https://token@example.com:8443/@a":   "https://example.com:8443/@a",
		"https://me@mail:p@ss@example.com/a":  "https://example.com/a",
		"https://user:pa/ss#%zz@example.com/": "https://example.com/",
		"http://[::1]:4873/@a":                "http://[::1]:4873/@a",
	} {
		if StripUserinfo(rawURL) != expected {
			t.Errorf("StripUserinfo(%q) = %q", rawURL, StripUserinfo(rawURL))
		}
	}
}
