package capacity

import "golang.org/x/sys/unix"

// MeasureMemory returns the machine's memory. The available share is the percentage that memory_pressure(1) prints.
func MeasureMemory() Memory {
	size, _ := unix.SysctlUint64("hw.memsize") // every release has it
	percentage, err := unix.SysctlUint32("kern.memorystatus_level")
	if err != nil {
		percentage = 100
	}
	return Memory{Total: int64(size), Available: int64(size) / 100 * int64(percentage)}
}
