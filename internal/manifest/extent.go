package manifest

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"
)

func startOfLine(text []byte, offset int) int { return bytes.LastIndexByte(text[:offset], '\n') + 1 }

func columnOf(text []byte, offset int) int { return offset - startOfLine(text, offset) }

// startOfNextLine returns the end of the text where there is no next line.
func startOfNextLine(text []byte, offset int) int {
	if i := bytes.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}

// opensLine reports whether only indentation stands before offset on its line.
func opensLine(text []byte, offset int) bool {
	before := bytes.TrimRight(text[:offset], " \t")
	return len(before) == 0 || before[len(before)-1] == '\n'
}

// skipFiller passes white space, comments and the given punctuation.
func skipFiller(text []byte, offset int, punctuation string) int {
	for offset < len(text) {
		switch b := text[offset]; {
		case b == '#':
			offset = startOfNextLine(text, offset)
		case isSpace(b) || strings.IndexByte(punctuation, b) >= 0:
			offset++
		default:
			return offset
		}
	}
	return offset
}

// skipProperties passes an anchor and a tag. It returns where the content starts and where they end.
func skipProperties(text []byte, offset int) (content, end int) {
	end = offset
	// A node has at most one of each.
	unseen := "&!"
	for offset < len(text) && strings.IndexByte(unseen, text[offset]) >= 0 {
		unseen = strings.Trim(unseen, string(text[offset]))
		for end = offset; end < len(text) && !isSpace(text[end]) && strings.IndexByte(",]}", text[end]) < 0; {
			end++
		}
		offset = skipFiller(text, end, "")
	}
	return offset, end
}

// endOfScalar returns 0 for an empty plain scalar, which has no text.
func endOfScalar(text []byte, start int, scalar *yaml.Node, parentIndent int) int {
	switch {
	case scalar.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0:
		return endOfQuoted(text, start)
	case scalar.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return endOfBlockScalar(text, start, parentIndent)
	case scalar.Value == "":
		return 0
	}
	// A plain scalar differs from its text only in the white space where lines were folded.
	end := start
	for _, b := range []byte(scalar.Value) {
		if isSpace(b) {
			continue
		}
		for end < len(text) && isSpace(text[end]) {
			end++
		}
		end++
	}
	return min(end, len(text))
}

// endOfBlockScalar returns the end of the last line that belongs to the value, before its line end.
func endOfBlockScalar(text []byte, start, parentIndent int) int {
	offset := startOfNextLine(text, start)
	header := bytes.Fields(text[start:offset])[0]
	keepsBlankLines := bytes.IndexByte(header, '+') >= 0
	indent := 0
	if digit := bytes.IndexAny(header, "123456789"); digit >= 0 {
		indent = max(parentIndent, 0) + int(header[digit]-'0')
	}
	end := start + len(bytes.TrimRight(text[start:offset], "\r\n"))
	for line := range bytes.Lines(text[offset:]) {
		body := bytes.TrimRight(line, "\r\n")
		spaces := len(body) - len(bytes.TrimLeft(body, " "))
		blank := spaces == len(body)
		if !blank && indent == 0 {
			indent = max(spaces, parentIndent+1, 1)
		}
		if !blank && spaces < indent {
			break
		}
		if !blank || keepsBlankLines || (indent > 0 && spaces > indent) {
			end = offset + len(body)
		}
		offset += len(line)
	}
	return end
}
