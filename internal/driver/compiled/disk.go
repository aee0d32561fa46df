package compiled

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
)

// A disk keeps a file for each binary: a checksum, and then the binary.
// Whatever goes wrong with it costs a compilation and nothing more, so it has no errors.
type disk struct {
	folder   string // empty if nothing is to be kept
	identity string
}

// Folder returns where binaries are kept, or "" if they are not.
func Folder() string {
	root := os.Getenv("STREWN_CACHE")
	switch root {
	case "off":
		return ""
	case "":
		user, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		root = filepath.Join(user, "strewn")
	}
	return filepath.Join(root, "kernels")
}

func (d disk) name(source string) string {
	sum := sha256.Sum256([]byte(d.identity + "\x00" + source))
	return hex.EncodeToString(sum[:])
}

// checksum covers the name too, so that one kernel's file cannot pass for another's.
func checksum(name string, binary []byte) []byte {
	sum := sha256.Sum256(append([]byte(name), binary...))
	return sum[:]
}

func (d disk) read(source string) (binary []byte, ok bool) {
	if d.folder == "" {
		return nil, false
	}
	name := d.name(source)
	data, err := os.ReadFile(filepath.Join(d.folder, name))
	if err != nil || len(data) <= sha256.Size {
		return nil, false
	}
	binary = data[sha256.Size:]
	return binary, bytes.Equal(data[:sha256.Size], checksum(name, binary))
}

// write renames the file into place, as the ranks of a job all write it at once.
// It does not sync: the checksum catches what a crash leaves.
func (d disk) write(source string, fetch func() ([]byte, error)) {
	if d.folder == "" || os.MkdirAll(d.folder, 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(d.folder, ".partial-")
	if err != nil {
		return
	}
	name := d.name(source)
	binary, err := fetch()
	if err == nil {
		_, err = file.Write(append(checksum(name, binary), binary...))
	}
	if closeErr := file.Close(); err != nil || closeErr != nil || os.Rename(file.Name(), filepath.Join(d.folder, name)) != nil {
		os.Remove(file.Name())
	}
}
