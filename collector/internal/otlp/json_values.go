package otlp

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// scalar is a number or an enum, which may be written bare or as a string.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if string(text) != "null" {
		*s = scalar(bytes.Trim(text, `"`))
	}
	return nil
}

// elements is called to read each element of an array.
type elements func(*jsontext.Decoder) error

func (each elements) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	first, err := in.ReadToken()
	switch {
	case err != nil || first.Kind() == 'n':
		return err
	case first.Kind() != '[':
		return errors.New("not an array")
	}
	for in.PeekKind() != ']' {
		if err := each(in); err != nil {
			return err
		}
	}
	_, err = in.ReadToken()
	return err
}

// array is the place of an array in a request, to be read later.
type array struct {
	start, end int64 // start may be followed by a colon and white space
	length     int
}

func (a *array) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	a.start, a.length = in.InputOffset(), 0
	err := elements(func(in *jsontext.Decoder) error {
		a.length++
		_, err := in.ReadValue()
		return err
	}).UnmarshalJSONFrom(in)
	a.end = in.InputOffset()
	return err
}

func (a array) in(request []byte) []byte { return bytes.TrimLeft(request[a.start:a.end], ": \t\r\n") }

func (a array) read(request []byte, each elements) error {
	if a.length == 0 {
		return nil
	}
	return json.Unmarshal(a.in(request), &each, jsonOptions)
}
