// Package trust provides the worker's certificate authority and the TLS roots that jobs trust.
package trust

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/muster/muster/shared/allowlist"
)

const (
	authorityLifetime = 10 * 365 * 24 * time.Hour
	leafLifetime      = 30 * 24 * time.Hour
	clockSkew         = time.Hour
)

// Authority issues server certificates. Its private key exists only in memory.
type Authority struct {
	root *tls.Certificate

	mutex  sync.Mutex
	leaves map[string]*tls.Certificate
}

// NewAuthority generates a key and a self-signed certificate.
func NewAuthority() (*Authority, error) {
	root, err := createCertificate(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "Muster worker " + rand.Text()},
		NotAfter:              time.Now().Add(authorityLifetime),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}, nil)
	if err != nil {
		return nil, fmt.Errorf("create the worker's certificate authority: %w", err)
	}
	return &Authority{root: root, leaves: map[string]*tls.Certificate{}}, nil
}

// Certificate returns the authority's own certificate in DER form.
func (a *Authority) Certificate() []byte { return a.root.Leaf.Raw }

// IssueCertificate returns a server certificate for a canonical host.
func (a *Authority) IssueCertificate(host string) (*tls.Certificate, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	leaf := a.leaves[host]
	if leaf != nil && time.Until(leaf.Leaf.NotAfter) > leafLifetime/2 {
		return leaf, nil
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Muster registry proxy"},
		NotAfter:    time.Now().Add(leafLifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	address := net.ParseIP(host)
	if address != nil {
		template.IPAddresses = []net.IP{address}
	} else {
		template.DNSNames = []string{host}
	}
	if host == allowlist.Localhost {
		template.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}
	}
	leaf, err := createCertificate(template, a.root)
	if err != nil {
		return nil, fmt.Errorf("create a certificate for %s: %w", host, err)
	}
	a.leaves[host] = leaf
	return leaf, nil
}

// createCertificate generates a key and signs template with issuer, or with the new key if issuer is nil.
func createCertificate(template *x509.Certificate, issuer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().Add(-clockSkew)
	encoded, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	parsed, err := x509.ParseCertificate(encoded)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{encoded}, PrivateKey: key, Leaf: parsed}, nil
}
