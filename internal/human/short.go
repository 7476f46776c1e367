package human

// Short is Text, cut to at most n characters.
func Short(text string, n int) string {
	s := []rune(Text(text))
	if len(s) > n {
		return string(s[:n-1]) + "…"
	}
	return string(s)
}
