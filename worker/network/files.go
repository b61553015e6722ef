package network

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/muster/muster/shared/atomicfile"
	"github.com/muster/muster/worker/network/registry"
)

const (
	cargoConfigName              = "config.toml"
	settingsFileMode fs.FileMode = 0o600
)

// writeJobFiles writes homeFiles and Cargo's settings. An earlier job may have left anything in both directories.
func (s *Service) writeJobFiles(config JobConfig, homeFiles []registry.File) error {
	if isSameFile(config.HomeDirectory, s.getenv("HOME")) || isSameFile(config.CargoHome, s.settings.CargoHome) {
		return errors.New("the job's HOME or CARGO_HOME is the user's own, whose settings must not be overwritten")
	}
	err := writeHomeFiles(config.HomeDirectory, homeFiles)
	if err != nil {
		return fmt.Errorf("write registry settings to the job's home directory: %w", err)
	}
	if config.CargoHome == "" {
		return nil
	}
	err = writeCargoConfig(config.CargoHome, s.settings.CargoConfig)
	if err != nil {
		return fmt.Errorf("write Cargo's settings for the job: %w", err)
	}
	return nil
}

func isSameFile(firstPath, secondPath string) bool {
	first, firstErr := os.Stat(firstPath)
	second, secondErr := os.Stat(secondPath)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func writeHomeFiles(directory string, files []registry.File) error {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if overwriteFile(root, file) {
			continue
		}
		err = createFile(root, file)
		if errors.Is(err, fs.ErrExist) {
			err = errors.Join(root.RemoveAll(file.Name), createFile(root, file))
		}
		if err != nil { // a parent is not a directory, or is a link that leaves root
			topDirectory, _, _ := strings.Cut(file.Name, "/")
			err = errors.Join(root.RemoveAll(topDirectory), createFile(root, file))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// overwriteFile reuses the inode of an earlier job's file, which is cheaper than replacing it. It returns false unless
// the name is the only link to a regular file, and the write succeeds.
func overwriteFile(root *os.Root, file registry.File) bool {
	info, err := root.Lstat(file.Name)
	if err != nil || info.Mode() != settingsFileMode || info.Sys().(*syscall.Stat_t).Nlink != 1 {
		return false
	}
	output, err := root.OpenFile(file.Name, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	_, err = output.Write(file.Content)
	if err == nil && info.Size() > int64(len(file.Content)) {
		err = output.Truncate(int64(len(file.Content)))
	}
	return errors.Join(err, output.Close()) == nil
}

// createFile never opens an existing file, which could be a named pipe or a hard link.
func createFile(root *os.Root, file registry.File) error {
	directory := path.Dir(file.Name)
	if directory != "." {
		err := root.MkdirAll(directory, 0o700)
		if err != nil {
			return err
		}
	}
	output, err := root.OpenFile(file.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, settingsFileMode)
	if err != nil {
		return err
	}
	_, err = output.Write(file.Content)
	return errors.Join(err, output.Close())
}

// writeCargoConfig atomically replaces the file in directory if it differs from content, or removes it if content is nil.
func writeCargoConfig(directory string, content []byte) error {
	if content != nil {
		err := os.MkdirAll(directory, 0o700)
		if err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer root.Close()
	if content == nil {
		return root.RemoveAll(cargoConfigName)
	}
	if hasContent(root, cargoConfigName, content) {
		return nil
	}
	if info, err := root.Lstat(cargoConfigName); err == nil && info.IsDir() { // a rename cannot replace a directory
		if err := root.RemoveAll(cargoConfigName); err != nil {
			return err
		}
	}
	return atomicfile.WriteWithoutSync(filepath.Join(directory, cargoConfigName), func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}

func hasContent(root *os.Root, name string, expected []byte) bool {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(expected)) {
		return false
	}
	actual, err := io.ReadAll(io.LimitReader(file, info.Size()))
	return err == nil && bytes.Equal(actual, expected)
}
