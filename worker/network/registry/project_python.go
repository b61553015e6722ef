package registry

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/pelletier/go-toml/v2"
)

var (
	requirementsIndexPattern = regexp.MustCompile(`(?m)^\s*(?:-i|-f|--index-url|--extra-index-url|--find-links)[\s=]*['"]?([^\s'"]+)`)
	// requirementsDownloadPattern matches a line with a URL, alone or after -e or NAME @.
	requirementsDownloadPattern = regexp.MustCompile(`(?m)^[ \t]*(?:-e\s+|--editable[\s=]+|[\w.\[\], -]+@\s*)?((?:git\+)?https?://\S+)`)
)

// parsePythonLock reads uv.lock and poetry.lock.
func parsePythonLock(content []byte) []location {
	type distribution struct {
		URL string `toml:"url"`
	}
	var lock struct {
		Packages []struct {
			Source struct {
				Registry string `toml:"registry"`
				URL      string `toml:"url"`
				Git      string `toml:"git"`
			} `toml:"source"`
			SourceDistribution distribution   `toml:"sdist"`
			Wheels             []distribution `toml:"wheels"`
		} `toml:"package"`
	}
	_ = toml.Unmarshal(content, &lock)
	var locations []location
	for _, locked := range lock.Packages {
		locations = append(locations, toIndexes(locked.Source.Registry)...)
		locations = append(locations, toDownloads(locked.Source.URL, locked.Source.Git, locked.SourceDistribution.URL)...)
		for _, wheel := range locked.Wheels {
			locations = append(locations, location{url: wheel.URL})
		}
	}
	return locations
}

func parsePyproject(content []byte) []location {
	type sourceList struct {
		Sources []pythonIndex `toml:"source"`
	}
	var project struct {
		Tool struct {
			UV     uvSettings `toml:"uv"`
			Poetry sourceList `toml:"poetry"`
			PDM    sourceList `toml:"pdm"`
		} `toml:"tool"`
	}
	_ = toml.Unmarshal(content, &project)
	tool := project.Tool
	return slices.Concat(tool.UV.listIndexes(), toNamedIndexes(tool.Poetry.Sources), toNamedIndexes(tool.PDM.Sources))
}

func parseProjectUVSettings(content []byte) []location {
	var settings uvSettings
	_ = toml.Unmarshal(content, &settings)
	return settings.listIndexes()
}

func (s *uvSettings) listIndexes() []location {
	if s == nil {
		return nil
	}
	return slices.Concat(toNamedIndexes(s.Indexes), toIndexes(s.IndexURL), toIndexes(s.ExtraIndexURLs...), toIndexes(s.FindLinks...), s.Pip.listIndexes())
}

func parsePipfileLock(content []byte) []location {
	var lock struct {
		Meta struct {
			Sources []pythonIndex `json:"sources"`
		} `json:"_meta"`
	}
	_ = json.Unmarshal(content, &lock)
	return toNamedIndexes(lock.Meta.Sources)
}

func parseRequirements(content []byte) []location {
	return slices.Concat(
		toIndexes(findSubmatches(requirementsIndexPattern, content)...),
		toDownloads(findSubmatches(requirementsDownloadPattern, content)...),
	)
}

func toNamedIndexes(indexes []pythonIndex) []location {
	var locations []location
	for _, index := range indexes {
		locations = append(locations, location{url: index.URL, name: index.Name, isIndex: true})
	}
	return locations
}
