package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rackpulse/rackpulse/internal/auth"
)

// hashPassword reads the password from stdin, as an argument would stay in the shell's history.
func hashPassword(stdin io.Reader, stdout, stderr io.Writer) (err error) {
	var password string
	if file, ok := stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		password, err = askPassword(file, stderr)
	} else {
		password, err = readPassword(stdin)
	}
	if err != nil {
		return err
	}
	hash, err := auth.HashPassword(password)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(stdout, hash)
	return err
}

func askPassword(terminal *os.File, prompts io.Writer) (string, error) {
	// In raw mode Ctrl-C only ends the read, so the terminal's echo is always restored.
	before, err := term.MakeRaw(int(terminal.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(terminal.Fd()), before) }() // fails only if the terminal has gone
	screen := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{terminal, prompts}, "")

	var typed [2]string
	for i, prompt := range []string{"Password: ", "Again: "} {
		typed[i], err = screen.ReadPassword(prompt)
		if err != nil {
			return "", errors.New("no password was given")
		}
	}
	if typed[0] != typed[1] {
		return "", errors.New("the two passwords differ")
	}
	return typed[0], nil
}

// readPassword reads UTF-8, or UTF-16 with a BOM, and strips the line ending. Unlike
// textfile.Decode it keeps spaces and invisible characters, which a password may have.
func readPassword(stdin io.Reader) (string, error) {
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(stdin, 1<<10), unicode.BOMOverride(transform.Nop)))
	password := strings.TrimRight(string(data), "\r\n")
	if err == nil && strings.ContainsAny(password, "\r\n\x00") {
		err = errors.New("standard input must hold the password alone, on one line of UTF-8")
	}
	return password, err
}
