// Package protocol has the messages between the host and the emulated machine. Each is a line of JSON on its console.
package protocol

// A Request runs a command in /work, or else reads a file, or writes it if there is Content.
type Request struct {
	Args []string
	User uint32
	// Capabilities are granted to the user.
	Capabilities []uintptr

	File    string
	Content []byte
}

// A Reply tells how that went. The Output of a file is compressed with gzip.
type Reply struct {
	Status         int
	Output, Errors []byte
}

// Prefix sets a reply apart from the kernel's messages.
const Prefix = "reply "
