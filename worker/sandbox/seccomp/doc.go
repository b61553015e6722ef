// Package seccomp restricts a job's network, file metadata and process access on Linux hosts that deny user
// namespaces. It complements a Landlock file ruleset, needs Linux 5.19 on amd64 or arm64, and is empty on other systems.
//
// The supervisor is the process that uses this package. It must be a child subreaper that is not dumpable, and the job
// is the set of its descendants. Anything else is foreign. A seccomp filter allows each system call of the job, fails
// it, or suspends it and sends a request to the Monitor, which runs on the supervisor's unrestricted threads.
//
// While a request is pending, another thread of the job can change the memory or replace the descriptor that the
// arguments refer to. The monitor therefore copies the arguments and performs the operation itself. It lets the kernel
// continue a system call only if the decision depends on registers alone, or if the call is safe with any arguments.
//
// Docker's default profile refuses pidfd_getfd, so the monitor cannot obtain a socket from the job. Instead it creates
// every socket, and retains a descriptor until the socket is connected or listening. For a server on port 3000:
//
//	socket   The monitor creates the socket, binds it to the device lo, and installs it in the job.
//	bind     A foreign socket has port 3000, so the visible port 3000 is mapped to a free real port, such as 41234.
//	listen   The monitor records the socket's inode as a listener of the job, and closes its own descriptor.
//	connect  For a client of 127.0.0.1:3000, the monitor verifies that port 41234 has only the job's listeners,
//	         and connects the client's socket to that port.
//
// Until the monitor has received a request, a signal can interrupt it. If the signal's handler lacks SA_RESTART, the
// call then fails with EINTR, even if it is one that normally cannot, such as the open of a regular file.
package seccomp
