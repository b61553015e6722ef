package registry

import (
	"net/url"
	"slices"
)

// File is a settings file for a job.
type File struct {
	// Name is relative to the job's home directory.
	Name    string
	Content []byte
}

// JobProxy is the proxy for the tools that ignore the proxy variables.
type JobProxy struct {
	// URL is nil if the job connects directly.
	URL *url.URL
	// DirectHosts are reached without the proxy. A leading *. matches every subdomain.
	DirectHosts []string
}

// BuildHomeFiles returns the sanitized settings files of a job that connects through proxy.
func (s *Settings) BuildHomeFiles(proxy JobProxy) []File {
	return slices.Concat(s.homeFiles, []File{
		{Name: yarnSettingsName, Content: s.renderYarnSettings(proxy)},
		{Name: MavenSettingsName, Content: s.renderMavenSettings(proxy)},
	})
}

func (l *loader) addHomeFile(name string, content []byte) {
	if len(content) > 0 {
		l.homeFiles = append(l.homeFiles, File{Name: name, Content: content})
	}
}
