package trust

import (
	"bytes"
	"crypto/x509"
	"os"
	"strconv"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// DefaultStorePassword is the well-known password of the JDK's trust store. It protects only the store's integrity.
const DefaultStorePassword = "changeit"

// WithJavaStore returns the roots and the trusted certificates of the JKS or PKCS #12 file at path, if it can be read.
func (r Roots) WithJavaStore(path, password string) Roots {
	content, err := os.ReadFile(path)
	if err != nil {
		return r
	}
	store := keystore.New(keystore.WithOrderedAliases())
	err = store.Load(bytes.NewReader(content), []byte(password))
	if err != nil {
		return r.addPKCS12(content, password)
	}
	for _, alias := range store.Aliases() {
		entry, err := store.GetTrustedCertificateEntry(alias)
		if err == nil {
			r = r.With(entry.Certificate.Content)
		}
	}
	return r
}

func (r Roots) addPKCS12(content []byte, password string) Roots {
	certificates, err := pkcs12.DecodeTrustStore(content, password)
	if err != nil {
		certificates, _ = pkcs12.DecodeTrustStore(content, "") // the store of JDK 18 and later has no password
	}
	for _, certificate := range certificates {
		r = r.With(certificate.Raw)
	}
	return r
}

// EncodeJKS returns the roots as a Java key store with [DefaultStorePassword].
func (r Roots) EncodeJKS() ([]byte, error) {
	store := keystore.New()
	for i, root := range r {
		_, err := x509.ParseCertificate(root)
		if err != nil {
			continue // the JVM rejects a whole store for one malformed certificate
		}
		entry := keystore.TrustedCertificateEntry{CreationTime: time.Now(), Certificate: keystore.Certificate{Type: "X.509", Content: root}}
		err = store.SetTrustedCertificateEntry(strconv.Itoa(i), entry)
		if err != nil {
			return nil, err
		}
	}
	var encoded bytes.Buffer
	err := store.Store(&encoded, []byte(DefaultStorePassword))
	return encoded.Bytes(), err
}
