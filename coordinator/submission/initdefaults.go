package submission

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/loader"
)

// InitResult is the gate and setup in .muster.yaml after InitDefaults.
type InitResult struct {
	File    string `json:"file"`
	Changed bool   `json:"changed"`
	ProjectCommands
}

// InitDefaults writes the detected gate and setup to the .muster.yaml of userCheckout. It only appends to an
// existing file, and only if that has no gate.
func InitDefaults(ctx context.Context, userCheckout *checkout.Checkout) (InitResult, error) {
	defaults, err := LoadDefaults(userCheckout)
	if err != nil {
		return InitResult{}, err
	}
	result := InitResult{File: spec.DefaultsFileName, ProjectCommands: ProjectCommands{Gate: defaults.Gate, Setup: defaults.Setup}}
	if result.Gate != "" {
		return result, nil
	}
	head, err := userCheckout.ResolveCommit(ctx, "HEAD")
	if err == nil && head != "" {
		result.ProjectCommands, err = DetectProjectCommands(ctx, userCheckout, head, defaults.Setup)
	}
	if err != nil {
		return result, err
	}
	// An os.Root does not follow a symlink out of the repository, which an untrusted clone may contain.
	root, err := os.OpenRoot(userCheckout.Root)
	if err != nil {
		return result, err
	}
	defer root.Close()
	suffix, err := buildDefaultsSuffix(ctx, userCheckout, root, defaults, result.ProjectCommands)
	result.Changed = len(suffix) > 0
	if err != nil || !result.Changed {
		return result, err
	}
	file, err := root.OpenFile(spec.DefaultsFileName, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return result, err
	}
	_, err = file.Write(suffix)
	return result, errors.Join(err, file.Close())
}

// buildDefaultsSuffix returns the bytes to append to .muster.yaml. It verifies that they change no other setting.
func buildDefaultsSuffix(ctx context.Context, userCheckout *checkout.Checkout, root *os.Root, defaults *spec.Mission, detected ProjectCommands) ([]byte, error) {
	keys, err := marshalMissingKeys(defaults, detected)
	if err != nil {
		return nil, err
	}
	content, err := root.ReadFile(spec.DefaultsFileName)
	if errors.Is(err, fs.ErrNotExist) {
		return renderDefaultsFile(keys, userCheckout.IsIgnoredFile(ctx, ".env")), nil
	}
	if err != nil || keys == nil {
		return nil, NewInputError(err)
	}
	suffix := keys
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		suffix = append([]byte("\n"), keys...)
	}
	if bytes.Contains(content, []byte("\r\n")) {
		suffix = bytes.ReplaceAll(suffix, []byte("\n"), []byte("\r\n"))
	}
	expected := *defaults
	expected.Gate = detected.Gate
	expected.Setup = detected.Setup
	updatedFile := loader.File{Name: spec.DefaultsFileName, Data: slices.Concat(content, suffix)}
	actual, err := loader.Load(updatedFile, loader.File{}, placeholderFlags, nil)
	if err != nil || !reflect.DeepEqual(actual, &expected) {
		return nil, job.Refusef("%s has a layout that init cannot append to, so it is unchanged. Add this yourself:\n%s", spec.DefaultsFileName, bytes.TrimSpace(keys))
	}
	return suffix, nil
}

// marshalMissingKeys returns the YAML for the detected commands that defaults lacks, or nil if no gate was detected.
func marshalMissingKeys(defaults *spec.Mission, detected ProjectCommands) ([]byte, error) {
	if detected.Gate == "" {
		return nil, nil
	}
	missing := spec.Mission{Settings: spec.Settings{Gate: detected.Gate}}
	if defaults.Setup == "" {
		missing.Setup = detected.Setup
	}
	return loader.Marshal(&missing)
}

func renderDefaultsFile(keys []byte, hasIgnoredEnvFile bool) []byte {
	var text bytes.Buffer
	fmt.Fprintln(&text, "# Defaults for this repository's missions. muster schema lists every key.")
	fmt.Fprintln(&text, "# The result branch moves only when the gate passes. setup prepares each workspace.")
	text.Write(keys)
	if keys == nil {
		fmt.Fprintln(&text, "# gate: make test")
	}
	if hasIgnoredEnvFile {
		fmt.Fprintln(&text, "\n# Workspaces hold only committed files. If the tests need your .env, and agents may have it:")
		fmt.Fprintln(&text, "# copy: [.env]")
	}
	return text.Bytes()
}
