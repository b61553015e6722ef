package registry

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"regexp"
	"slices"
	"unicode/utf8"
)

const (
	// mavenMasterKey is the fixed password with which Maven 3 encrypts the master password.
	mavenMasterKey = "settings.security"
	mavenSaltSize  = 8
)

// mavenCiphertextPattern matches the output of mvn --encrypt-password, which may have comments around it.
var mavenCiphertextPattern = regexp.MustCompile(`(?:^|[^\\$])\{([A-Za-z0-9+/=]{32,})\}`)

func (l *loader) readMavenMasterPassword() string {
	path := l.joinHome(".m2/settings-security.xml")
	root, err := parseXML(l.readFile(path))
	if err != nil {
		return "" // getMavenPassword warns if the master password is needed
	}
	l.addSecretFile(path)
	password, _ := decryptMavenPassword(root.getText("master"), mavenMasterKey)
	return password
}

// getMavenPassword returns the plain password of a server or proxy element.
func (l *loader) getMavenPassword(parent element, masterPassword string) string {
	text := l.expandReferences(parent.getText("password"))
	if !mavenCiphertextPattern.MatchString(text) {
		return text
	}
	password, ok := decryptMavenPassword(text, masterPassword)
	if !ok {
		l.warnf("%s: cannot decrypt the password of %q with the master password in settings-security.xml", l.source, parent.getText("id"))
	}
	return password
}

// decryptMavenPassword decrypts Maven 3's format: a salt, the length of a random trailer, AES-128-CBC blocks, and the
// trailer. The key and the initialization vector are the two halves of SHA-256(password, salt).
func decryptMavenPassword(text, password string) (plaintext string, ok bool) {
	parts := mavenCiphertextPattern.FindStringSubmatch(text)
	if parts == nil {
		return "", false
	}
	data, err := base64.StdEncoding.DecodeString(parts[1])
	if err != nil {
		return "", false
	}
	blocksLength := len(data) - mavenSaltSize - 1 - int(data[mavenSaltSize])
	if blocksLength <= 0 || blocksLength%aes.BlockSize != 0 {
		return "", false
	}
	blocks := data[mavenSaltSize+1:][:blocksLength]
	digest := sha256.Sum256(slices.Concat([]byte(password), data[:mavenSaltSize]))
	block, _ := aes.NewCipher(digest[:aes.BlockSize]) // the key size is valid
	cipher.NewCBCDecrypter(block, digest[aes.BlockSize:]).CryptBlocks(blocks, blocks)
	padding := int(blocks[blocksLength-1])
	if padding == 0 || padding > aes.BlockSize || !utf8.Valid(blocks) {
		return "", false
	}
	return string(blocks[:blocksLength-padding]), true
}
