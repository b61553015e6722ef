package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/muster/muster/shared/bus"
)

// Write copies the stored data of source to output, also while missions run. format is that of the stored events.
func Write(ctx context.Context, source *bus.Bus, output io.Writer, format int) (Contents, error) {
	var contents Contents
	gzipWriter, _ := gzip.NewWriterLevel(output, gzip.BestSpeed) // it fails only for an invalid level
	tarWriter := tar.NewWriter(gzipWriter)
	encoded, _ := json.Marshal(manifest{Format: format})
	if err := writeEntry(tarWriter, manifestName, bus.Entry{Size: int64(len(encoded)), Content: bytes.NewReader(encoded)}); err != nil {
		return contents, err
	}
	err := source.Export(ctx, func(entry bus.Entry) error {
		contents.countEntry(entry)
		return writeEntry(tarWriter, entry.Store+"/"+entry.Name, entry)
	})
	if err != nil {
		return contents, err
	}
	return contents, errors.Join(tarWriter.Close(), gzipWriter.Close())
}

func writeEntry(tarWriter *tar.Writer, name string, entry bus.Entry) error {
	attributes, _ := json.Marshal(entry.Attributes)
	header := &tar.Header{
		Name: name, Size: entry.Size, Mode: 0o600, ModTime: time.Now(), PAXRecords: map[string]string{attributesKey: string(attributes)},
	}
	if err := tarWriter.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(tarWriter, entry.Content)
	return err
}
