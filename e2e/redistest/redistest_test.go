package redistest

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

func TestServerNeedsItsPasswordAndEndsWithTheTest(t *testing.T) {
	for name, path := range map[string]string{"as installed": os.Getenv("PATH"), "without redis-server": ""} {
		var address string
		t.Run(name, func(t *testing.T) {
			t.Setenv("PATH", path)
			if path == "" {
				t.Setenv(requireVariable, "")
				defer func(original func()) { printFallbackNotice = original }(printFallbackNotice)
				printFallbackNotice = func() {}
			}
			options, err := redis.ParseURL(Start(t))
			if err != nil {
				t.Fatal(err)
			}
			address = options.Addr
			for _, password := range []string{options.Password, ""} {
				client := redis.NewClient(&redis.Options{Addr: address, Password: password})
				if err := client.Ping(t.Context()).Err(); (err == nil) != (password != "") {
					t.Errorf("ping with password %q: %v", password, err)
				}
				_ = client.Close()
			}
		})
		listener, err := net.Listen("tcp", address)
		if err != nil {
			t.Fatalf("%s: the server's port is still in use: %v", name, err)
		}
		_ = listener.Close()
	}
}

type fatalRecorder struct {
	testing.TB
	message chan string
}

func (r fatalRecorder) Fatalf(format string, args ...any) {
	r.message <- fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestRequiredServerMustExist(t *testing.T) {
	t.Setenv("PATH", "")
	t.Setenv(requireVariable, "1")
	recorder := fatalRecorder{t, make(chan string)}
	go func() { recorder.message <- Start(recorder) }()
	if message := <-recorder.message; !strings.Contains(message, requireVariable) {
		t.Errorf("message %q, expected a failure that names %s", message, requireVariable)
	}
}
