package proxy

// This file reads Redis's protocol, RESP. The reader of miniredis lacks five types of RESP3, and allocates
// whatever length it is told before the bytes arrive.

import (
	"bufio"
	"errors"
	"strconv"
	"strings"
)

var errProtocol = errors.New("not Redis's protocol")

// readCommand reads an array of strings, or an inline command: a line of words.
func readCommand(in *bufio.Reader) (command Command, err error) {
	if first, err := in.Peek(1); err != nil || first[0] != '*' {
		line, err := in.ReadSlice('\n')
		command = strings.Fields(string(line))
		if len(command) > 0 && (command[0] == "POST" || strings.EqualFold(command[0], "Host:")) {
			return nil, errors.New("a web request") // as Redis does, so that a page in a browser cannot send commands
		}
		return command, err
	}
	_, count, err := readHeader(in)
	if err != nil {
		return nil, err
	}
	for range count {
		arg, err := readString(in)
		if err != nil {
			return nil, err
		}
		command = append(command, arg)
	}
	return command, nil
}

// readString reads a bulk string that is not null.
func readString(in *bufio.Reader) (string, error) {
	line, length, err := readHeader(in)
	if err != nil {
		return "", err
	}
	if line[0] != '$' || length < 0 {
		return "", errProtocol
	}
	var text strings.Builder
	if err := copyBulk(&text, in, length); err != nil {
		return "", err
	}
	return text.String()[:length], nil
}

// readReply returns one reply as it was sent.
func readReply(in *bufio.Reader) (string, error) {
	var reply strings.Builder
	for left := int64(1); left > 0; left-- { // values, with those inside others
		line, length, err := readHeader(in)
		if err != nil {
			return "", err
		}
		reply.WriteString(line)
		if length < 0 { // null
			continue
		}
		switch line[0] {
		case '$', '=', '!':
			if err := copyBulk(&reply, in, length); err != nil {
				return "", err
			}
		case '*', '~', '>':
			left += length
		case '%':
			left += 2 * length
		case '|': // a map of attributes, and then the value that they describe
			left += 2*length + 1
		}
	}
	return reply.String(), nil
}

// readHeader reads the first line of a value, and the length that it states if its type has one.
func readHeader(in *bufio.Reader) (line string, length int64, err error) {
	if line, err = in.ReadString('\n'); err != nil {
		return "", 0, err
	}
	text, ended := strings.CutSuffix(line[1:], "\r\n")
	switch {
	case ended && strings.Contains("+-:_,#(", line[:1]):
		return line, 0, nil
	case ended && strings.Contains("$=!*~>%|", line[:1]):
		length, err = strconv.ParseInt(text, 10, 32)
		return line, length, err
	}
	return "", 0, errProtocol
}

// copyBulk copies the bytes of a string, and the line end after them.
func copyBulk(to *strings.Builder, in *bufio.Reader, length int64) error {
	for left := length + 2; left > 0; {
		piece, err := in.Peek(int(min(left, int64(in.Size()))))
		if err != nil {
			return err
		}
		to.Write(piece)
		_, _ = in.Discard(len(piece)) // they are in the buffer
		left -= int64(len(piece))
	}
	if !strings.HasSuffix(to.String(), "\r\n") {
		return errProtocol
	}
	return nil
}

// isNotice reports whether a RESP2 reply is a published message or the answer to a subscription.
func isNotice(reply string) bool {
	in := bufio.NewReader(strings.NewReader(reply))
	if line, count, err := readHeader(in); err != nil || line[0] != '*' || count < 3 {
		return false
	}
	kind, _ := readString(in)
	return strings.HasSuffix(kind, "message") || strings.HasSuffix(kind, "subscribe")
}
