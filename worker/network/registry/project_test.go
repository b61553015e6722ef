package registry

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// In each file, the hosts a.example.com and b.example.com are download hosts, and no.example.com is not.
var projectFiles = map[string]string{
	"package-lock.json": `{"packages": {"node_modules/x": {"resolved": "https://a.example.com/x.tgz", "dependencies": {"y": "1"},
		"funding": {"url": "https://no.example.com"}}, "local": {"resolved": "http://127.0.0.1:4873/x.tgz"}},
		"dependencies": {"x": {"dependencies": {"y": {"resolved": "git+https://b.example.com/y.git#1"}}}}}`,
	"web/yarn.lock": "# https://no.example.com\nx@1:\n  resolved \"https://a.example.com/x.tgz#1\"\n" +
		"\"y@npm:1\":\n  resolution: \"y@npm:1::__archiveUrl=https%3A%2F%2Fb.example.com%2Fy.tgz\"\n",
	"pnpm-lock.yaml": "packages:\n  x@1:\n    resolution: {integrity: sha512-a, tarball: https://a.example.com/x.tgz}\n" +
		"    deprecated: see https://no.example.com\n  y@1:\n    resolution: {commit: 1, repo: 'https://b.example.com/y', type: git}\n",
	".npmrc":      "registry = \"https://a.example.com/\" ; main\n@s:registry=https://b.example.com\n# registry=https://no.example.com\ninit-author-url=https://no.example.com\n",
	".yarnrc":     "registry \"https://a.example.com\"\n\"@s:registry\" \"https://b.example.com\"\n# registry \"https://no.example.com\"\n",
	".yarnrc.yml": "npmRegistryServer: https://a.example.com\nnpmPublishRegistry: https://no.example.com\nnpmScopes:\n  s:\n    npmRegistryServer: https://b.example.com\n",
	"uv.lock":     "[[package]]\nsource = { registry = \"https://a.example.com/simple\" }\nwheels = [{ url = \"https://b.example.com/x.whl\" }]\n",
	"pyproject.toml": "[project.urls]\nhome = 'https://no.example.com'\n[[tool.uv.index]]\nurl = 'https://a.example.com/simple'\n" +
		"[[tool.poetry.source]]\nurl = 'https://b.example.com/simple'\n",
	"Pipfile.lock":         `{"_meta": {"sources": [{"url": "https://a.example.com/simple"}, {"url": "https://b.example.com"}]}}`,
	"requirements/dev.txt": "-i https://a.example.com/simple\nx[all] @ https://b.example.com/x.whl\ny==1 # https://no.example.com\n# -i https://no.example.com\n",
	"Cargo.lock": "[[package]]\nsource = 'registry+https://no.example.com/index'\n[[package]]\nsource = 'sparse+https://a.example.com/'\n" +
		"[[package]]\nsource = 'git+https://b.example.com/x#1'\n",
	".cargo/config.toml": "registries.house.index = 'sparse+https://a.example.com/'\nsource.mirror.registry = 'sparse+https://b.example.com/'\n",
	"pom.xml": `<?xml version="1.0" encoding="ISO-8859-1"?><project xmlns="http://no.example.com"><url>https://no.example.com</url>
		<properties><base>https://a.example.com</base></properties><repositories><repository><url>${base}/maven</url></repository></repositories>
		<distributionManagement><repository><url>https://no.example.com</url></repository></distributionManagement><profiles><profile>
		<pluginRepositories><pluginRepository><url>https://b.example.com</url></pluginRepository></pluginRepositories></profile></profiles></project>`,
	".mvn/wrapper/maven-wrapper.properties": "# https://no.example.com\ndistributionUrl=https\\://a.example.com/m.zip\nwrapperUrl = https://b.example.com/w.jar\n",
	"build.gradle.kts": "repositories {\n  maven(\"https://a.example.com\")\n  maven {\n    url = uri(\"https://b.example.com\")\n  }\n" +
		"  // maven(\"https://no.example.com\")\n}\npom { url = \"https://no.example.com\" }\n",
}

func TestScanProjectFindsOnlyDownloadHosts(t *testing.T) {
	for name, content := range projectFiles {
		for _, variant := range []string{content, toWindowsText(content)} {
			registries, err := ScanProject(t.Context(), fstest.MapFS{
				name:                    {Data: []byte(variant)},
				"node_modules/x/.npmrc": {Data: []byte("registry=https://no.example.com")},
			})
			var hosts []string
			for _, registry := range registries {
				hosts = append(hosts, registry.Endpoint.FormatAllowlistEntry())
			}
			slices.Sort(hosts)
			if err != nil || !slices.Equal(hosts, []string{"a.example.com", "b.example.com"}) {
				t.Errorf("%s: got %q, %v", name, hosts, err)
			}
		}
	}
}

// toWindowsText adds a byte order mark and CRLF line endings.
func toWindowsText(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
