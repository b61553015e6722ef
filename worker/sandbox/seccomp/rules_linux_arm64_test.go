package seccomp

func listArchitectureOperations() []metadataOperation {
	return nil
}
