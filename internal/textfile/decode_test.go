package textfile

import (
	"fmt"
	"testing"
)

func TestDecodeGivesCleanText(t *testing.T) {
	const want = "a é\n\nb\n"
	for _, data := range []string{
		want,
		"\ufeffa é\r\n\r\nb\r\n",
		"a é\r\rb\r",
		"a\u00a0é \t\r\r\n\t\n\u200bb\n\x1a",
		"\xff\xfea\x00 \x00\xe9\x00\n\x00\n\x00b\x00\n\x00",
		"\xfe\xff\x00a\x00 \x00\xe9\x00\n\x00\n\x00b\x00\n",
	} {
		if got, err := Decode([]byte(data)); got != want || err != nil {
			t.Errorf("%q gave %q and error %v", data, got, err)
		}
	}
}

func TestDecodeNamesTheFirstLineThatIsNotText(t *testing.T) {
	for name, c := range map[string]struct {
		data string
		line int
	}{
		"Latin-1":              {"a\r\n# caf\xe9\r\n\xe9", 2},
		"Latin-1 after a BOM":  {"\ufeffa\r\rcaf\xe9", 3},
		"UTF-16LE with no BOM": {"a\x00\n\x00", 1},
		"UTF-16BE with no BOM": {"\x00a\x00\n", 1},
		"UTF-32":               {"\xff\xfe\x00\x00a\x00\x00\x00", 1},
		"padded with NULs":     {"a\n\x00\x00", 2},
	} {
		_, err := Decode([]byte(c.data))
		if want := fmt.Sprintf("line %d is not valid text: save the file as UTF-8", c.line); fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}
