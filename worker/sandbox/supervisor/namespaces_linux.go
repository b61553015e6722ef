package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// enterNamespaces moves the calling thread into new mount, IPC and network namespaces, with a root directory that holds
// only the mounts of spec.
func enterNamespaces(spec Spec) error {
	flags := unix.CLONE_FS | unix.CLONE_NEWNS | unix.CLONE_NEWIPC
	if !spec.OpenNetwork {
		flags |= unix.CLONE_NEWNET
	}
	if err := unix.Unshare(flags); err != nil {
		return fmt.Errorf("create namespaces: %w", err)
	}
	if !spec.OpenNetwork {
		if err := enableLoopback(); err != nil {
			return fmt.Errorf("enable the loopback interface: %w", err)
		}
	}
	// The session keyring belongs to no namespace, and can hold the user's Kerberos tickets.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0) // the kernel may lack keyrings
	if err := buildRoot(spec); err != nil {
		return err
	}
	// Commands have no CAP_SYS_CHROOT, and the kernel refuses them a new user namespace in a chroot.
	return errors.Join(unix.Chroot(spec.RootDirectory), unix.Chdir("/"))
}

func enableLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// rootBuilder fills a job's root directory. Mount points are created through root, so no symlink leads out of it.
type rootBuilder struct {
	root *os.Root
	// skeletons are the tmpfs mounts that only hold mount points. They become read-only at the end.
	skeletons []string
}

// emptyFile covers the files that are hidden.
const emptyFile = "/dev/.empty"

func buildRoot(spec Spec) error {
	if err := mountSkeleton(spec.RootDirectory); err != nil {
		return fmt.Errorf("mount the job's root directory: %w", err)
	}
	root, err := os.OpenRoot(spec.RootDirectory)
	if err != nil {
		return err
	}
	defer root.Close()
	b := &rootBuilder{root: root, skeletons: []string{spec.RootDirectory}}
	if err := b.mountKernelFiles(spec.Limits.Memory); err != nil {
		return fmt.Errorf("mount /dev and /proc: %w", err)
	}
	for _, mount := range spec.Mounts {
		if err := b.applyMount(mount); err != nil {
			return fmt.Errorf("mount %s in the sandbox: %w", mount.Target, err)
		}
	}
	for _, link := range spec.Symlinks {
		// These fail where a mount already shows the link, or shows other files instead.
		_ = root.MkdirAll("."+filepath.Dir(link.Path), 0o755)
		_ = root.Symlink(link.Target, "."+link.Path)
	}
	for _, skeleton := range b.skeletons {
		err = errors.Join(err, makeReadOnly(skeleton, 0))
	}
	return err
}

func mountSkeleton(path string) error {
	return unix.Mount("tmpfs", path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
}

func makeReadOnly(path string, flags uint) error {
	return unix.MountSetattr(unix.AT_FDCWD, path, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

func (b *rootBuilder) getPath(target string) string { return b.root.Name() + target }

// mountKernelFiles gives the job harmless devices, its own terminals and shared memory, and its own process table.
func (b *rootBuilder) mountKernelFiles(sharedMemoryLimit int64) error {
	err := errors.Join(
		b.root.MkdirAll("dev/pts", 0o755),
		b.root.Mkdir("dev/shm", 0o755),
		b.root.WriteFile("."+emptyFile, nil, 0),
		unix.Mount("devpts", b.getPath("/dev/pts"), "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=620"),
		unix.Mount("tmpfs", b.getPath("/dev/shm"), "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, fmt.Sprint("mode=1777,size=", sharedMemoryLimit)),
	)
	for _, path := range []string{"/proc", "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"} {
		err = errors.Join(err, b.applyMount(Mount{Source: path, Target: path, Access: Readable}))
	}
	for name, target := range map[string]string{
		"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2",
	} {
		err = errors.Join(err, b.root.Symlink(target, "dev/"+name))
	}
	return err
}

func (b *rootBuilder) applyMount(m Mount) error {
	if m.Access == Hidden {
		return b.hidePath(m.Target)
	}
	source, err := os.Stat(m.Source)
	if m.Access == Readable && isUnreachable(err) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := b.createMountPoint(m.Target, source.IsDir()); err != nil {
		return err
	}
	target := b.getPath(m.Target)
	if len(m.Layers) > 0 {
		return mountOverlay(m, target)
	}
	if err := unix.Mount(m.Source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil || m.Access == Writable {
		return err
	}
	return makeReadOnly(target, unix.AT_RECURSIVE)
}

func (b *rootBuilder) createMountPoint(target string, isDirectory bool) error {
	if isDirectory {
		return b.root.MkdirAll("."+target, 0o755)
	}
	if _, err := b.root.Stat("." + target); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := b.root.MkdirAll("."+filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return b.root.WriteFile("."+target, nil, 0o600)
}

func (b *rootBuilder) hidePath(target string) error {
	info, err := b.root.Stat("." + target)
	switch {
	case isUnreachable(err):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		b.skeletons = append(b.skeletons, b.getPath(target))
		return mountSkeleton(b.getPath(target))
	}
	return b.applyMount(Mount{Source: b.getPath(emptyFile), Target: target, Access: Readable})
}

var overlayEscaper = strings.NewReplacer(`\`, `\\`, ",", `\,`, ":", `\:`)

// mountOverlay uses the option volatile, without which each unmount would sync the whole disk.
func mountOverlay(m Mount, target string) error {
	layers := make([]string, len(m.Layers))
	for i, layer := range m.Layers {
		layers[i] = overlayEscaper.Replace(layer)
	}
	options := fmt.Sprintf("userxattr,volatile,lowerdir=%s,upperdir=%s,workdir=%s",
		strings.Join(layers, ":"), overlayEscaper.Replace(m.Source), overlayEscaper.Replace(m.WorkDirectory))
	if err := unix.Mount("overlay", target, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options); err != nil {
		return fmt.Errorf("overlayfs on %s: %w", strings.Join(m.Layers, " and "), err)
	}
	return nil
}
