//go:build toolchains

package network

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
)

// packageServer serves minimal packages for each toolchain. A package's name is the one that the request has.
type packageServer struct {
	t *testing.T
	// downloadURL is the base of the links to package files.
	downloadURL string
}

func (s packageServer) buildTarball(files map[string]string) []byte {
	mapFS := toFS(files)
	for _, file := range mapFS {
		file.Mode = 0o644
	}
	var buffer bytes.Buffer
	compressor := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(compressor)
	requireNoError(s.t, archive.AddFS(mapFS))
	requireNoError(s.t, archive.Close())
	requireNoError(s.t, compressor.Close())
	return buffer.Bytes()
}

// buildZip takes names and contents in pairs. It writes no entries for directories, which Go rejects.
func (s packageServer) buildZip(files ...[2]string) []byte {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, file := range files {
		writer, err := archive.Create(file[0])
		requireNoError(s.t, err)
		fmt.Fprint(writer, file[1])
	}
	requireNoError(s.t, archive.Close())
	return buffer.Bytes()
}

func (s packageServer) serveNpm(writer http.ResponseWriter, request *http.Request) {
	tarball := s.buildTarball(map[string]string{"package/package.json": `{"name": "@house/util", "version": "1.0.0"}`, "package/index.js": ""})
	if strings.HasSuffix(request.URL.Path, ".tgz") {
		_, _ = writer.Write(tarball)
		return
	}
	writer.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(writer, `{"name": "@house/util", "dist-tags": {"latest": "1.0.0"}, "time": {"1.0.0": "2020-01-01T00:00:00Z"},
		"versions": {"1.0.0": {"name": "@house/util", "version": "1.0.0",
		"dist": {"tarball": "%s/@house/util/-/util-1.0.0.tgz", "shasum": "%x"}}}}`, s.downloadURL, sha1.Sum(tarball))
}

func (s packageServer) servePython(writer http.ResponseWriter, request *http.Request) {
	name, _, isWheel := strings.Cut(path.Base(request.URL.Path), "-1.0-")
	if !isWheel {
		writer.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(writer, `<!DOCTYPE html><a href="%s/files/%[2]s-1.0-py3-none-any.whl">%[2]s-1.0-py3-none-any.whl</a>`, s.downloadURL, name)
		return
	}
	directory := name + "-1.0.dist-info/"
	_, _ = writer.Write(s.buildZip(
		[2]string{directory + "METADATA", "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n"},
		[2]string{directory + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"},
		[2]string{directory + "RECORD", ""},
	))
}

func (s packageServer) serveCargo(writer http.ResponseWriter, request *http.Request) {
	name := path.Base(strings.TrimSuffix(request.URL.Path, "/1.0.0/download"))
	crate := s.buildTarball(map[string]string{
		name + "-1.0.0/Cargo.toml": fmt.Sprintf("[package]\nname = %q\nversion = \"1.0.0\"\n", name), name + "-1.0.0/src/lib.rs": "",
	})
	switch {
	case name == "config.json":
		fmt.Fprintf(writer, `{"dl": "%s/crates", "auth-required": %t}`, s.downloadURL, request.Header.Get("Authorization") != "")
	case strings.HasSuffix(request.URL.Path, "/download"):
		_, _ = writer.Write(crate)
	default:
		fmt.Fprintf(writer, `{"name": %q, "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, name, sha256.Sum256(crate))
	}
}

// serveMaven serves the POM of any artifact whose group has two parts.
func (s packageServer) serveMaven(writer http.ResponseWriter, request *http.Request) {
	parts := strings.Split(request.URL.Path, "/")
	if len(parts) < 5 || !strings.Contains(request.URL.Path, ".pom") {
		http.NotFound(writer, request)
		return
	}
	parts = parts[len(parts)-5:]
	pom := fmt.Sprintf("<project><modelVersion>4.0.0</modelVersion><groupId>%s.%s</groupId><artifactId>%s</artifactId>"+
		"<version>%s</version><packaging>pom</packaging></project>", parts[0], parts[1], parts[2], parts[3])
	if strings.HasSuffix(request.URL.Path, ".sha1") {
		pom = fmt.Sprintf("%x", sha1.Sum([]byte(pom)))
	}
	fmt.Fprint(writer, pom)
}

func (s packageServer) serveGo(writer http.ResponseWriter, request *http.Request) {
	const goMod = "module example.com/util\n"
	switch path.Base(request.URL.Path) {
	case "v1.0.0.info":
		fmt.Fprint(writer, `{"Version": "v1.0.0"}`)
	case "v1.0.0.mod":
		fmt.Fprint(writer, goMod)
	case "v1.0.0.zip":
		_, _ = writer.Write(s.buildZip([2]string{"example.com/util@v1.0.0/go.mod", goMod}))
	default:
		http.NotFound(writer, request)
	}
}
