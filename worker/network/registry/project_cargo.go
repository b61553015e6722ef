package registry

import (
	"strings"

	"github.com/pelletier/go-toml/v2"
)

func parseCargoLock(content []byte) []location {
	var lock struct {
		Packages []struct {
			Source string `toml:"source"`
		} `toml:"package"`
	}
	_ = toml.Unmarshal(content, &lock)
	var locations []location
	for _, locked := range lock.Packages {
		// The default registry is identified by the URL of a git index that Cargo does not contact.
		if !strings.HasPrefix(locked.Source, "registry+") {
			locations = append(locations, location{url: locked.Source})
		}
	}
	return locations
}

func parseProjectCargoConfig(content []byte) []location {
	var settings cargoSettings
	_ = toml.Unmarshal(content, &settings)
	var locations []location
	for name, registry := range settings.Registries {
		locations = append(locations, location{url: registry.Index, name: name, isIndex: true})
	}
	for _, source := range settings.Sources {
		locations = append(locations, toIndexes(source.Registry)...)
	}
	return locations
}
