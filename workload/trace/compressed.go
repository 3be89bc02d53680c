package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func (r *Reader) decompress(source *bufio.Reader) (*bufio.Reader, error) {
	magic, err := source.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var plain io.ReadCloser
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b\x08")):
		if plain, err = gzip.NewReader(source); err != nil {
			return nil, fmt.Errorf("offset 0: %w", damaged(err))
		}
	case string(magic) == "\x28\xb5\x2f\xfd", string(magic) == "\x50\x2a\x4d\x18": // pzstd starts with a skippable frame
		frames, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<31))
		if err != nil {
			return nil, err
		}
		plain = frames.IOReadCloser()
	default:
		return source, nil
	}
	r.closers = append(r.closers, plain)
	return bufio.NewReaderSize(&unpacked{source: plain}, headSize), nil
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
