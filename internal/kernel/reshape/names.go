package reshape

// AppendSafeName makes each character that is not an ASCII letter or digit _, and puts an a before a name that then does
// not begin with a letter.
func AppendSafeName(dst, name []byte) []byte {
	isLetter := func(c rune) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
	if len(name) == 0 || !isLetter(rune(name[0])) {
		dst = append(dst, 'a')
	}
	for _, c := range string(name) {
		if !isLetter(c) && (c < '0' || c > '9') {
			c = '_'
		}
		dst = append(dst, byte(c))
	}
	return dst
}
