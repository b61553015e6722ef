package git

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/muster/muster/shared/memory"
)

// MaxChangeBytes is the maximum total size of the file contents in one change.
const MaxChangeBytes = 100 << 20

// ErrTooLarge is the error for a change of more than MaxChangeBytes.
var ErrTooLarge = errors.New("the change is larger than the limit of 100 MiB; add build output to .gitignore")

// Edit is the new state of one path. For a symlink, Content is the target. Mode is zero for a deletion.
type Edit struct {
	Path    string
	Mode    Mode
	Content []byte
	// Pointer is set if a worktree replaced the file's content by an LFS pointer, which is then Content.
	Pointer LFSPointer
}

// LFSPointer returns the LFS object that was created for the edit, and whether there is one.
func (e Edit) LFSPointer() (LFSPointer, bool) { return e.Pointer, e.Pointer.Size > 0 }

// lfsRecordKey is the PAX record that distinguishes an edit with a Pointer from a file whose content has pointer
// syntax.
const lfsRecordKey = "MUSTER.lfs"

// EncodeEdits returns edits as a tar archive. A deletion is encoded as a character device, as in overlayfs.
func EncodeEdits(edits []Edit) ([]byte, error) {
	if len(edits) == 0 {
		return nil, nil
	}
	size := estimateArchiveSize(edits)
	endStep := memory.BeginStep(size)
	defer endStep()
	archive := bytes.NewBuffer(make([]byte, 0, size))
	w := tar.NewWriter(archive)
	for _, e := range edits {
		header := &tar.Header{Name: e.Path, Typeflag: tar.TypeChar}
		content := []byte(nil)
		if e.Mode == ModeSymlink {
			header.Typeflag = tar.TypeSymlink
			header.Linkname = string(e.Content)
		} else if e.Mode != 0 {
			header.Typeflag = tar.TypeReg
			header.Mode = int64(e.Mode & 0o777)
			header.Size = int64(len(e.Content))
			content = e.Content
		}
		if e.Pointer.Size > 0 {
			header.PAXRecords = map[string]string{lfsRecordKey: "true"}
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}

// estimateArchiveSize returns an upper bound, so that the archive's buffer never has to grow.
func estimateArchiveSize(edits []Edit) int {
	// An entry may have a PAX header, its padding, a file header and the content's padding.
	const blockSize = 512
	const entryOverhead = 5 * blockSize
	size := 2 * blockSize
	for _, e := range edits {
		size += entryOverhead + len(e.Path) + len(e.Content)
	}
	return size
}

// DecodeEdits parses the output of [EncodeEdits]. It does not validate paths. The file contents are slices of archive.
func DecodeEdits(archive []byte) ([]Edit, error) {
	var edits []Edit
	var total int64
	unread := bytes.NewReader(archive)
	for r := tar.NewReader(unread); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return edits, nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, fmt.Errorf("the change cannot be read: %w", err)
		}
		e := Edit{Path: header.Name}
		switch header.Typeflag {
		case tar.TypeChar:
		case tar.TypeSymlink:
			e.Mode = ModeSymlink
			e.Content = []byte(header.Linkname)
		case tar.TypeReg:
			if header.Size > MaxChangeBytes-total {
				return nil, ErrTooLarge
			}
			total += header.Size
			if header.Size > int64(unread.Len()) {
				return nil, fmt.Errorf("the change cannot be read: %w", io.ErrUnexpectedEOF)
			}
			e.Mode = ModeFromPermissions(header.Mode)
			e.Content = slices.Clip(archive[len(archive)-unread.Len():][:header.Size])
			if header.PAXRecords[lfsRecordKey] != "" {
				e.Pointer, _ = ParsePointer(e.Content)
			}
		default:
			return nil, fmt.Errorf("%q in the change is neither a file nor a symlink", header.Name)
		}
		edits = append(edits, e)
	}
}
