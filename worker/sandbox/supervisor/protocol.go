package supervisor

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"io"
	"net"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/worker/process"
)

type operation int

const (
	openJob operation = iota
	// runProgram carries three files: the program's descriptors 0 to 2.
	runProgram
	// cancelProgram has the ID of the runProgram request, and gets no response of its own.
	cancelProgram
	// listenOnPort is answered with the listener's file.
	listenOnPort
	closeJob
)

type request struct {
	ID        uint64
	Operation operation
	Spec      *Spec
	Program   process.Program
	Port      int
}

type response struct {
	ID       uint64
	Error    string
	Exceeded Resource
	ExitCode int
	Port     int
	// Denials are the addresses that the job's commands were not allowed to connect to.
	Denials []string
}

// channel carries gob messages with open files over a Unix stream socket. Each message follows its length in four
// bytes, to which the files are attached. Unlike JSON, gob keeps arguments and paths that are not valid UTF-8.
type channel struct {
	conn *net.UnixConn

	sending sync.Mutex
	output  bytes.Buffer
	encoder *gob.Encoder

	input   bytes.Buffer
	decoder *gob.Decoder
}

const (
	headerSize         = 4
	maxFilesPerMessage = 3
)

// newChannel takes ownership of socket.
func newChannel(socket *os.File) (*channel, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	c := &channel{conn: conn.(*net.UnixConn)}
	c.encoder = gob.NewEncoder(&c.output)
	c.decoder = gob.NewDecoder(&c.input)
	return c, nil
}

// sendMessage closes the files.
func sendMessage[Message request | response](c *channel, message Message, files ...*os.File) error {
	defer process.CloseFiles(files)
	c.sending.Lock()
	defer c.sending.Unlock()
	c.output.Reset()
	c.output.Write(make([]byte, headerSize))
	if err := c.encoder.Encode(message); err != nil {
		return err
	}
	data := c.output.Bytes()
	binary.LittleEndian.PutUint32(data, uint32(len(data)-headerSize))
	var rights []byte
	if len(files) > 0 {
		descriptors := make([]int, len(files))
		for i, file := range files {
			descriptors[i] = int(file.Fd())
		}
		rights = unix.UnixRights(descriptors...)
	}
	written, _, err := c.conn.WriteMsgUnix(data, rights, nil)
	if err == nil && written < len(data) {
		_, err = c.conn.Write(data[written:])
	}
	return err
}

// receiveMessage must be called from one goroutine only.
func receiveMessage[Message request | response](c *channel) (message Message, files []*os.File, err error) {
	header := make([]byte, headerSize)
	control := make([]byte, unix.CmsgSpace(4*maxFilesPerMessage))
	count, controlSize, _, _, err := c.conn.ReadMsgUnix(header, control)
	if err != nil {
		return message, nil, err
	}
	files, err = parseFiles(control[:controlSize])
	if err != nil {
		return message, nil, err
	}
	if _, err := io.ReadFull(c.conn, header[count:]); err != nil {
		return message, files, err
	}
	if _, err := io.CopyN(&c.input, c.conn, int64(binary.LittleEndian.Uint32(header))); err != nil {
		return message, files, err
	}
	err = c.decoder.Decode(&message)
	return message, files, err
}

func parseFiles(control []byte) ([]*os.File, error) {
	messages, err := unix.ParseSocketControlMessage(control)
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	var files []*os.File
	for _, descriptor := range descriptors {
		files = append(files, os.NewFile(uintptr(descriptor), "received file"))
	}
	return files, err
}
