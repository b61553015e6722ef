package toolloop

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// byteOrderMarks maps each byte order mark to its encoding, which removes the mark when it decodes and adds it when it
// encodes.
var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM),
}

// findMarkedEncoding returns the encoding whose byte order mark starts content, or nil.
func findMarkedEncoding(content string) encoding.Encoding {
	for mark, marked := range byteOrderMarks {
		if strings.HasPrefix(content, mark) {
			return marked
		}
	}
	return nil
}

// isSingleByteText reports whether content has bytes outside ASCII, and none of them is part of a UTF-8 sequence.
func isSingleByteText(content string) bool {
	isMultibyte := func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError }
	return !utf8.ValidString(content) && !strings.ContainsFunc(content, isMultibyte)
}

// DecodeText returns a file's content as UTF-8 without a byte order mark, and the encoding that restores content from
// it. Text in any single-byte encoding is read as Latin-1, which preserves every byte.
func DecodeText(content string) (string, encoding.Encoding) {
	detected := findMarkedEncoding(content)
	if detected == nil && isSingleByteText(content) {
		detected = charmap.ISO8859_1
	}
	if detected == nil {
		return content, encoding.Nop
	}
	text, decodeErr := detected.NewDecoder().String(content)
	restored, encodeErr := detected.NewEncoder().String(text)
	if decodeErr != nil || encodeErr != nil || restored != content {
		return content, encoding.Nop
	}
	return text, detected
}
