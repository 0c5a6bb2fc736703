package standin

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"text/template"
)

func (s *Set) addEncryption(functions template.FuncMap) {
	functions["bcrypt"] = func(password string) string { return s.bcrypt("bcrypt", password) }
	functions["htpasswd"] = func(user, password string) string {
		if strings.Contains(user, ":") {
			return "invalid username: " + user
		}
		return user + ":" + s.bcrypt("htpasswd", password)
	}
	functions["encryptAES"] = s.encryptAES
}

// bcrypt has the form of a hash. Two bytes of it depend on the password: enough to show a change, and too few to test guesses against.
func (s *Set) bcrypt(function, password string) string {
	const length = 53
	encoding := base64.NewEncoding("./" + upper + lower + digits)
	digest := sha256.Sum256([]byte(password))
	hash := append(s.bytes(function, 37), digest[0], digest[1], 0)
	return "$2a$10$" + encoding.EncodeToString(hash)[:length]
}

// encryptAES gives what decryptAES can read: AES-256 in CBC mode, after its initialization vector.
func (s *Set) encryptAES(password, text string) string {
	if text == "" {
		return ""
	}
	var key [32]byte
	copy(key[:], password)
	block, _ := aes.NewCipher(key[:]) // The key has a valid length.
	padding := aes.BlockSize - len(text)%aes.BlockSize
	content := append([]byte(text), bytes.Repeat([]byte{byte(padding)}, padding)...)
	vector := s.bytes("encryptAES", aes.BlockSize)
	cipher.NewCBCEncrypter(block, vector).CryptBlocks(content, content)
	return base64.StdEncoding.EncodeToString(append(vector, content...))
}
