package seccomp

import "golang.org/x/sys/unix"

const nativeArchitecture = unix.AUDIT_ARCH_AARCH64

// buildArchitectureRules returns no rules, because arm64 has only the system calls that take a directory descriptor.
func buildArchitectureRules(Config, metadataPolicy) []rule {
	return nil
}
