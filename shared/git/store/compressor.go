package store

import (
	"runtime"

	"github.com/klauspost/compress/zlib"
)

// compressorPool reuses zlib writers, which allocate about 1 MiB each. Unlike a sync.Pool it keeps
// them across garbage collections, which large changes trigger often.
type compressorPool struct {
	level int
	idle  chan *zlib.Writer
}

var (
	blobCompressors = newCompressorPool(zlib.BestSpeed)
	// A tree consists mostly of hashes, which do not compress.
	treeCompressors = newCompressorPool(zlib.NoCompression)
)

func newCompressorPool(level int) *compressorPool {
	return &compressorPool{level: level, idle: make(chan *zlib.Writer, runtime.GOMAXPROCS(0))}
}

func (p *compressorPool) acquire() *zlib.Writer {
	select {
	case compressor := <-p.idle:
		return compressor
	default:
		// NewWriterLevel fails only for an invalid level.
		compressor, _ := zlib.NewWriterLevel(nil, p.level)
		return compressor
	}
}

func (p *compressorPool) release(compressor *zlib.Writer) {
	select {
	case p.idle <- compressor:
	default:
	}
}
