package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// LoadToken returns the API token of a state directory. It is created once, so that an open page works after a restart.
func LoadToken(stateDirectory string) (string, error) {
	file := filepath.Join(stateDirectory, "dashboard.token")
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = createToken(file)
		if err == nil {
			data, err = os.ReadFile(file)
		}
	}
	token := strings.TrimSpace(string(data))
	if err == nil && (len(token) < len(rand.Text()) || url.QueryEscape(token) != token) {
		err = fmt.Errorf("%s is damaged: remove it to get a new token", file)
	}
	return token, err
}

// createToken hard-links a complete file to its final name, so that concurrent processes get the same token.
func createToken(file string) error {
	temporaryFile := file + "." + rand.Text()
	defer os.Remove(temporaryFile)
	err := os.WriteFile(temporaryFile, []byte(rand.Text()+"\n"), 0o600)
	if err == nil {
		err = os.Link(temporaryFile, file)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
