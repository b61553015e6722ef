package trust

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
)

const certificateBlockType = "CERTIFICATE"

// systemBundles are the locations of the system's roots on Linux distributions and macOS.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/cert.pem",
}

// Roots is a list of distinct certificates in DER form.
type Roots [][]byte

// LoadRoots returns the system's roots, those in the PEM files or directories at paths, and those in inlinePEM.
// It ignores a path that cannot be read, as the tools that these settings are for do.
func LoadRoots(paths []string, inlinePEM []byte) Roots {
	var roots Roots
	for _, path := range systemBundles {
		roots = roots.addPath(path)
		if len(roots) > 0 {
			break
		}
	}
	for _, path := range paths {
		roots = roots.addPath(path)
	}
	return roots.addPEM(inlinePEM)
}

// With returns the roots and certificate. It does not modify r.
func (r Roots) With(certificate []byte) Roots {
	if slices.ContainsFunc(r, func(root []byte) bool { return bytes.Equal(root, certificate) }) {
		return r
	}
	return append(slices.Clip(r), certificate)
}

func (r Roots) addPath(path string) Roots {
	files := []string{path}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		files = append(files, filepath.Join(path, entry.Name()))
	}
	for _, file := range files {
		content, _ := os.ReadFile(file)
		r = r.addPEM(content)
	}
	return r
}

// addPEM adds the certificates in content, and omits private keys.
func (r Roots) addPEM(content []byte) Roots {
	for {
		block, rest := pem.Decode(content)
		if block == nil {
			return r
		}
		if block.Type == certificateBlockType {
			r = r.With(block.Bytes)
		}
		content = rest
	}
}

// EncodePEM returns the roots as a PEM bundle.
func (r Roots) EncodePEM() []byte {
	var bundle []byte
	for _, root := range r {
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: certificateBlockType, Bytes: root})...)
	}
	return bundle
}

// NewPool returns the platform's certificate pool with the roots added.
func (r Roots) NewPool() *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM(r.EncodePEM())
	return pool
}
