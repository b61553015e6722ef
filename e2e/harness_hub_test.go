package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net"
	"path/filepath"
	"time"
)

type hubConnectionInfo struct {
	Join, URL, Dashboard string
	WorkerURL            string `json:"worker_url"`
}

func (h *testHarness) startHub(options ...string) (hub *process, hubInfo hubConnectionInfo) {
	h.t.Helper()
	hub = h.startProcess("muster", append([]string{"serve", "--json", "--drain", "0s", "--dashboard", "off"}, options...)...).waitForStderr("ready for jobs")
	requireNoError(h.t, waitUntil(func() error { return json.Unmarshal([]byte(hub.stdout.String()), &hubInfo) }))
	return hub, hubInfo
}

func writeCertificate(h *testHarness) (cert, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	requireNoError(h.t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	requireNoError(h.t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	requireNoError(h.t, err)
	h.writeFiles("cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		"key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})))
	return filepath.Join(h.repo, "cert"), filepath.Join(h.repo, "key")
}
