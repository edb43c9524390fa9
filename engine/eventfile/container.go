package eventfile

import (
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/avro/ocf"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/schema"
)

const (
	containerMagic = "Obj\x01"
	// maxBlockBytes bounds a block before and after it is decompressed.
	maxBlockBytes = 64 << 20
)

// A container walks the blocks of an Avro file. The library's reader gives only
// decoded values, which would lose a big-decimal's scale and resolve schemas by
// other rules than a topic's events.
type container struct {
	in       *bufio.Reader
	metadata map[string]string
	marker   [16]byte
	err      error
}

func (r *reader) readContainer(in *bufio.Reader) error {
	c := container{in: in}
	if c.readHeader(); c.err != nil {
		return r.problem(0, c.err.Error())
	}
	codec, err := codecNamed(c.metadata["avro.codec"])
	if err != nil {
		return r.problem(0, err.Error())
	} else if codec != nil {
		defer codec.Close()
	}
	writer, err := schema.FromAvro(c.metadata["avro.schema"])
	if err != nil {
		return r.problem(0, err.Error())
	}
	decoder, err := r.schema.AvroDecoder(writer, nil)
	if err != nil {
		return r.problem(0, err.Error())
	}
	measure := writer.AvroMeasure()
	for number := 1; !c.atEnd(); {
		count, block := c.readBlock(codec)
		for ; count > 0; count-- {
			length, err := measure(block)
			if err != nil {
				return r.problem(number, err.Error())
			}
			if !r.emitAvro(number, block[:length], writer, decoder) {
				return nil
			}
			block, number = block[length:], number+1
		}
		if len(block) > 0 {
			c.fail(errors.New("a block holds more than its events"))
		}
		if c.err != nil {
			return r.problem(number, c.err.Error())
		}
	}
	return nil
}

func (r *reader) emitAvro(number int, body []byte, writer *schema.Schema, decoder schema.Decoder) bool {
	if r.withBodies {
		return r.yield(Row{Place: r.place(number), Body: body, Writer: writer}, nil)
	}
	row := r.newRow(number)
	for slot := range row.Given {
		row.Given[slot] = true
	}
	// A copy, so that a row that is kept does not keep its block.
	return r.emit(row, decoder.Decode(bytes.Clone(body), row.Values))
}

// codecNamed returns nil for blocks that are not compressed.
func codecNamed(name string) (ocf.Codec, error) {
	switch name {
	case "", "null":
		return nil, nil
	case "deflate":
		return ocf.DeflateCodec(flate.DefaultCompression), nil
	case "snappy":
		return ocf.SnappyCodec(), nil
	case "zstandard":
		return ocf.ZstdCodec(nil, nil)
	default:
		return nil, fmt.Errorf("the Avro codec %s is not supported; write the file with deflate, snappy, zstandard or none", diag.Quote(name))
	}
}

func (c *container) fail(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it is cut short")
	}
	if c.err == nil && err != nil {
		c.err = fmt.Errorf("the Avro file is damaged: %w", err)
	}
}

func (c *container) atEnd() bool {
	_, err := c.in.Peek(1)
	return err == io.EOF
}

func (c *container) long() int64 {
	n, err := binary.ReadVarint(c.in)
	c.fail(err)
	return n
}

func (c *container) take(length int64) []byte {
	if length < 0 || length > maxBlockBytes {
		c.fail(fmt.Errorf("a length is negative or past the limit of %d MiB", maxBlockBytes>>20))
	}
	if c.err != nil {
		return nil
	}
	data := make([]byte, length)
	_, err := io.ReadFull(c.in, data)
	c.fail(err)
	return data
}

func (c *container) readHeader() {
	c.take(int64(len(containerMagic)))
	c.metadata = map[string]string{}
	for count := c.long(); count != 0 && c.err == nil; count = c.long() {
		if count < 0 {
			count = -count
			c.long()
		}
		for ; count > 0 && c.err == nil; count-- {
			key := string(c.take(c.long()))
			c.metadata[key] = string(c.take(c.long()))
		}
	}
	copy(c.marker[:], c.take(int64(len(c.marker))))
}

func (c *container) readBlock(codec ocf.Codec) (count int64, block []byte) {
	count, block = c.long(), c.take(c.long())
	if !bytes.Equal(c.take(int64(len(c.marker))), c.marker[:]) {
		c.fail(errors.New("a block does not end with the file's marker"))
	}
	if bounded, compressed := codec.(ocf.BoundedDecompressor); compressed && c.err == nil {
		var err error
		block, err = bounded.DecompressBounded(block, maxBlockBytes)
		c.fail(err)
	}
	if count < 0 || count > int64(len(block)) {
		c.fail(errors.New("a block cannot hold the events that it counts"))
	}
	if c.err != nil {
		return 0, nil
	}
	return count, block
}
