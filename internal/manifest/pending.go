package manifest

// UTF8 drops an error. Replace it with `text, err := source.Text()`.
func (s Source) UTF8() []byte {
	text, _ := s.Text()
	return text
}
