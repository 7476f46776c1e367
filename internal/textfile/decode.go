// Package textfile reads the text files that users supply, including Java
// properties, and writes CSV that is safe to open in a spreadsheet.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that ReadBytes and Read accept.
const MaxBytes = 1 << 20

// ReadBytes returns a file's contents, undecoded. Its errors begin with the path.
func ReadBytes(path string) (data []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, MaxBytes+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if len(data) > MaxBytes {
		err = errors.New("it is larger than the limit of 1 MiB")
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", path, err)
	}
	return data, nil
}

// Read returns a file's contents as Decode does. Its errors begin with the path.
func Read(path string) (string, error) {
	data, err := ReadBytes(path)
	if err != nil {
		return "", err
	}
	text, err := Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w", path, err)
	}
	return text, nil
}

// Decode reads UTF-8, or UTF-16 with a byte order mark. It ends lines with \n, and
// drops trailing blanks and the invisible characters that editors and web pages add.
// The error names the first line that is not text; the text is returned even then.
func Decode(data []byte) (string, error) { return decode(data, transform.Nop) }

var normalizer = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u200b", "", "\ufeff", "", "\x1a", "")

func decode(data []byte, withoutBOM transform.Transformer) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(withoutBOM), data)
	lines := strings.Split(normalizer.Replace(string(decoded)), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
		if err == nil && (!utf8.ValidString(line) || strings.Contains(line, "\x00")) {
			err = fmt.Errorf("line %d is not valid text: save the file as UTF-8", i+1)
		}
	}
	return strings.Join(lines, "\n"), err
}
