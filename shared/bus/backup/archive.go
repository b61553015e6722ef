// Package backup copies the stored data of a bus to an archive, and back.
//
// An archive is a gzipped tar file: a manifest, the records of the event log in order, the marks of truncated
// logs, the objects, and the documents. An entry's name is its stream or bucket, a slash, and its subject or name.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/muster/muster/shared/bus"
)

const (
	manifestName     = "muster-backup.json"
	maxManifestBytes = 1 << 20
	// attributesKey is the PAX record that holds a record's headers or an object's metadata, as JSON.
	attributesKey = "MUSTER.attributes"
)

type manifest struct {
	Format int `json:"format"`
}

// Contents counts the entries of an archive. Documents count as objects.
type Contents struct {
	Records int `json:"records"`
	Objects int `json:"objects"`
}

func (c *Contents) countEntry(entry bus.Entry) {
	switch entry.Kind() {
	case bus.EntryRecord:
		c.Records++
	case bus.EntryObject, bus.EntryDocument:
		c.Objects++
	}
}

var errNotABackup = errors.New("it is damaged, or muster backup did not write it")

// readArchive passes each entry to visit, from the start of archive. maxFormat is the newest format that it accepts.
func readArchive(archive io.ReadSeeker, maxFormat int, visit func(bus.Entry) error) error {
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	gzipReader, err := gzip.NewReader(archive)
	if err != nil {
		return errNotABackup
	}
	tarReader := tar.NewReader(gzipReader)
	if err := checkManifest(tarReader, maxFormat); err != nil {
		return err
	}
	for {
		entry, err := readEntry(tarReader)
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, gzipReader) // the gzip checksum follows the last entry
			if err == nil {
				return nil
			}
		}
		if err != nil {
			return fmt.Errorf("it is damaged: %w", err)
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
}

func checkManifest(tarReader *tar.Reader, maxFormat int) error {
	header, err := tarReader.Next()
	if err != nil || header.Name != manifestName {
		return errNotABackup
	}
	var m manifest
	if err := json.NewDecoder(io.LimitReader(tarReader, maxManifestBytes)).Decode(&m); err != nil {
		return errNotABackup
	}
	if m.Format > maxFormat {
		return fmt.Errorf("it is in format %d, and this Muster reads up to %d: upgrade Muster", m.Format, maxFormat)
	}
	return nil
}

func readEntry(tarReader *tar.Reader) (bus.Entry, error) {
	header, err := tarReader.Next()
	if err != nil {
		return bus.Entry{}, err
	}
	entry := bus.Entry{Size: header.Size, Content: tarReader}
	entry.Store, entry.Name, _ = strings.Cut(header.Name, "/")
	if entry.Kind() == bus.EntryInvalid {
		return entry, fmt.Errorf("the entry %q is neither a record nor an object", header.Name)
	}
	err = json.Unmarshal([]byte(header.PAXRecords[attributesKey]), &entry.Attributes)
	return entry, err
}
