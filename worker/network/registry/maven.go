package registry

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/network/endpoint"
)

// MavenSettingsName is the path of Maven's settings in a home directory.
const MavenSettingsName = ".m2/settings.xml"

// findMavenRepositories returns the download repositories of a pom.xml or a settings.xml.
func findMavenRepositories(root element) []element {
	repositories := root.findAll("mirrors/mirror")
	for _, parent := range append(root.findAll("profiles/profile"), root) {
		repositories = slices.Concat(repositories, parent.findAll("repositories/repository"), parent.findAll("pluginRepositories/pluginRepository"))
	}
	return repositories
}

func (l *loader) loadMaven() {
	l.ecosystem = ecosystem.Maven
	masterPassword := l.readMavenMasterPassword()
	content := l.readFile(l.joinHome(MavenSettingsName))
	if content == nil {
		return
	}
	root, err := parseXML(content)
	if err != nil {
		l.mavenSettings = l.reportInvalidFile("XML")
		return
	}
	repositories := findMavenRepositories(root)
	for _, server := range root.findAll("servers/server") {
		id := server.getText("id")
		header := l.newMavenHeader(server, masterPassword)
		isBound := false
		for _, repository := range repositories {
			if repository.getText("id") == id {
				isBound = l.addCredential(l.expandReferences(repository.getText("url")), header) || isBound
			}
		}
		if !isBound {
			l.addNamedCredential(id, "", header)
		}
	}
	l.recordMavenProxy(root, masterPassword)
	for _, child := range root.Children {
		if !slices.Contains([]string{"servers", "proxies", "localRepository"}, child.XMLName.Local) {
			l.appendMavenElement(child)
		}
	}
}

// newMavenHeader returns the credential of a server element, or nil if it has none.
func (l *loader) newMavenHeader(server element, masterPassword string) http.Header {
	header := l.newBasicHeader(l.expandReferences(server.getText("username")), l.getMavenPassword(server, masterPassword))
	for _, property := range server.findAll("configuration/httpHeaders/property") {
		if header == nil {
			header = http.Header{}
		}
		value := l.expandReferences(property.getText("value"))
		header.Set(property.getText("name"), value)
		l.addSecret(strings.TrimPrefix(value, "Bearer "))
	}
	return header
}

// recordMavenProxy records the first active proxy.
func (l *loader) recordMavenProxy(root element, masterPassword string) {
	for _, proxy := range root.findAll("proxies/proxy") {
		host := l.expandReferences(proxy.getText("host"))
		if proxy.getText("active") == "false" || host == "" {
			continue
		}
		proxyURL := url.URL{Scheme: "http", Host: net.JoinHostPort(host, cmp.Or(l.expandReferences(proxy.getText("port")), "8080"))}
		username := l.expandReferences(proxy.getText("username"))
		if username != "" {
			proxyURL.User = url.UserPassword(username, l.getMavenPassword(proxy, masterPassword))
		}
		l.recordProxySetting("proxy", proxyURL.String())
		l.recordProxySetting("noproxy", strings.ReplaceAll(proxy.getText("nonProxyHosts"), "|", ","))
		return
	}
}

// appendMavenElement adds the sanitized element to the settings for jobs.
func (l *loader) appendMavenElement(original element) {
	sanitized, keep := l.sanitizeElement(original)
	if keep {
		encoded, _ := xml.Marshal(sanitized) // a decoded element always encodes
		l.mavenSettings = append(l.mavenSettings, encoded...)
	}
}

func (l *loader) sanitizeElement(original element) (sanitized element, keep bool) {
	sanitized.XMLName.Local = original.XMLName.Local
	sanitized.Text, keep = l.sanitizeSetting(original.XMLName.Local, l.expandReferences(strings.TrimSpace(original.Text)))
	for _, child := range original.Children {
		sanitizedChild, keepChild := l.sanitizeElement(child)
		if keepChild {
			sanitized.Children = append(sanitized.Children, sanitizedChild)
		}
	}
	return sanitized, keep
}

// renderMavenSettings adds the proxy to the user's settings, since Maven ignores the proxy variables.
func (s *Settings) renderMavenSettings(proxy JobProxy) []byte {
	content := fmt.Appendf(nil, "<settings>\n%s\n<proxies>\n", s.mavenSettings)
	if proxy.URL != nil {
		address, _ := endpoint.OfURL(proxy.URL) // JobProxy.URL is an http URL
		for _, protocol := range []string{"http", "https"} {
			content = fmt.Appendf(content,
				"<proxy><id>muster-%[1]s</id><protocol>%[1]s</protocol><host>%[2]s</host><port>%[3]d</port><nonProxyHosts>%[4]s</nonProxyHosts></proxy>\n",
				protocol, escapeXML(proxy.URL.Hostname()), address.Port, escapeXML(strings.Join(proxy.DirectHosts, "|")))
		}
	}
	return append(content, "</proxies>\n</settings>\n"...)
}
