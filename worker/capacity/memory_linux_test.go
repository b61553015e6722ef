package capacity

import (
	"testing"
	"testing/fstest"
)

func TestMemoryIsLimitedByControlGroups(t *testing.T) {
	for name, test := range map[string]struct {
		files    map[string]string
		expected Memory
	}{
		"no control groups": {nil, Memory{8192, 6144}},
		"version 2, limited by an ancestor": {map[string]string{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/memory.max": "4000\n",
			"sys/fs/cgroup/a/memory.current": "3000\n", "sys/fs/cgroup/a/memory.stat": "anon 2300\ninactive_file 500\nactive_file 200\n",
		}, Memory{4000, 1700}},
		"version 1, in a container": {map[string]string{
			"proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/x\n0::/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "2000\n",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "900\n", "sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 100\n",
		}, Memory{2000, 1200}},
		"a limit above the machine's memory": {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "9000\n"}, Memory{8192, 6144}},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal:       8 kB\nMemFree:  1 kB\nMemAvailable:   6 kB\n")}}
		for path, text := range test.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if actual := readMemory(root); actual != test.expected {
			t.Errorf("%s: %+v, expected %+v", name, actual, test.expected)
		}
	}
}
