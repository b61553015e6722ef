package eventlog

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"runtime/debug"
	"sync"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
)

// A section is encoded as: the CRC-32 of the rest, the length of the header, the header as JSON, and the payload.
const (
	checksumSize      = 4
	sectionPrefixSize = checksumSize + 4
)

// sectionFormat changes with the encoding above.
const sectionFormat = 2

// getVersion identifies the code that derives state from events. It includes the build, since any change to that
// code can make a snapshot differ from a replay.
var getVersion = sync.OnceValue(func() string {
	version := fmt.Sprintf("%d.%d.%d", sectionFormat, mission.FormatVersion, mission.SnapshotVersion)
	build, ok := debug.ReadBuildInfo()
	if ok {
		version += " " + build.Main.Version
	}
	return version
})

// checkpoint identifies the prefix of a log that a snapshot replaces.
type checkpoint struct {
	// Seq is that of the last event. Position and RecordChecksum are those of its record.
	Seq            int64        `json:"seq"`
	Position       bus.Position `json:"position"`
	RecordChecksum uint32       `json:"record_checksum"`
	RecordCount    int          `json:"record_count"`
	// ObjectPositions lists the records that are stored as objects.
	ObjectPositions []bus.Position `json:"object_positions,omitempty"`
	// ObjectNames lists their objects, so that checking those does not make the server load old blocks of the log.
	ObjectNames []string `json:"object_names,omitempty"`
}

type sectionHeader struct {
	Version    string     `json:"version"`
	MissionID  string     `json:"mission_id"`
	Section    string     `json:"section"`
	Checkpoint checkpoint `json:"checkpoint"`
}

func encodeSection(header sectionHeader, payload []byte) ([]byte, error) {
	encodedHeader, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	data := make([]byte, checksumSize, sectionPrefixSize+len(encodedHeader)+len(payload))
	data = binary.LittleEndian.AppendUint32(data, uint32(len(encodedHeader)))
	data = append(data, encodedHeader...)
	data = append(data, payload...)
	binary.LittleEndian.PutUint32(data, crc32.ChecksumIEEE(data[checksumSize:]))
	return data, nil
}

func decodeSection(data []byte) (header sectionHeader, payload []byte, err error) {
	if len(data) < sectionPrefixSize || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[checksumSize:]) {
		return header, nil, errors.New("the checksum does not match")
	}
	headerSize := int(binary.LittleEndian.Uint32(data[checksumSize:]))
	body := data[sectionPrefixSize:]
	if headerSize > len(body) {
		return header, nil, fmt.Errorf("the header has %d bytes, and the section only %d", headerSize, len(body))
	}
	err = json.Unmarshal(body[:headerSize], &header)
	return header, body[headerSize:], err
}
