package cache

import (
	"os"
	"os/exec"
	"strings"
	"sync"
)

// readDefaultGoProxies asks the toolchain for the GOPROXY that applies without settings, or returns "".
var readDefaultGoProxies = sync.OnceValue(func() string {
	command := exec.Command("go", "env", "GOPROXY")
	command.Dir = "/"
	command.Env = append(os.Environ(), "GOENV=off", "GOPROXY=", "GOTOOLCHAIN=local")
	output, _ := command.Output() // without Go, no command reads the variable
	return strings.TrimSpace(string(output))
})
