package git

import (
	"context"
	"fmt"
)

// GetVersion returns the output of git version. It returns an error if git is missing or older than 2.38.
func GetVersion(ctx context.Context) (string, error) { return NewIsolatedRunner("").GetVersion(ctx) }

// GetVersion is the package's [GetVersion] in the runner's directory and environment.
func (r Runner) GetVersion(ctx context.Context) (string, error) {
	version, err := r.ReadOutput(ctx, "version")
	if err != nil {
		return "", err
	}
	var major, minor int
	_, scanErr := fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	if scanErr == nil && major*1000+minor < 2038 {
		return "", fmt.Errorf("%s is too old: Muster needs git 2.38 or later", version)
	}
	return version, nil
}
