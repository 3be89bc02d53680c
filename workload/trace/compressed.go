package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

const xzMagic = "\xfd7zXZ\x00"

func (r *Reader) decompress(source *bufio.Reader) (*bufio.Reader, error) {
	magic, err := source.Peek(len(xzMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var plain io.ReadCloser
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b\x08")):
		if plain, err = gzip.NewReader(source); err != nil {
			return nil, fmt.Errorf("offset 0: %w", damaged(err))
		}
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(magic, []byte("\x50\x2a\x4d\x18")): // pzstd starts with a skippable frame
		frames, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<31))
		if err != nil {
			return nil, err
		}
		plain = frames.IOReadCloser()
	case string(magic) == xzMagic:
		blocks, err := xz.NewReader(bufio.NewReaderSize(&xzEnding{source: source}, headSize))
		if err != nil {
			return nil, fmt.Errorf("offset 0: %w", damaged(err))
		}
		plain = io.NopCloser(blocks)
	default:
		return source, nil
	}
	r.closers = append(r.closers, plain)
	return bufio.NewReaderSize(&unpacked{source: plain}, headSize), nil
}

// xzEnding fails unless its source ends as an xz file does, in "YZ" and perhaps padding of zeros.
// The library takes a file that was cut off between two blocks for a whole one.
type xzEnding struct {
	source io.Reader
	last   [2]byte // that are not zero
}

func (x *xzEnding) Read(p []byte) (int, error) {
	n, err := x.source.Read(p)
	filled := bytes.TrimRight(p[:n], "\x00")
	for _, c := range filled[max(0, len(filled)-2):] {
		x.last = [2]byte{x.last[1], c}
	}
	if errors.Is(err, io.EOF) && string(x.last[:]) != "YZ" {
		err = errors.New("the end of the xz stream is missing")
	}
	return n, err
}

// unpacked keeps a decompressor's error, so that no later read can take it for the file's end.
type unpacked struct {
	source io.Reader
	err    error
}

func (u *unpacked) Read(p []byte) (n int, err error) {
	if u.err == nil {
		if n, u.err = u.source.Read(p); u.err != nil && !errors.Is(u.err, io.EOF) {
			u.err = damaged(u.err)
		}
	}
	return n, u.err
}

func damaged(cause error) error {
	return errors.New("the compressed file is cut off or corrupt (" + cause.Error() + ")")
}
