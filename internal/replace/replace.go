// Package replace makes a file appear whole or not at all: it is written under
// a temporary name beside its target, and then renamed.
package replace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	maxLinks = 40  // symbolic links in a row, as in Linux
	maxStem  = 100 // bytes of the target's name that the temporary name repeats
)

// A File is a replacement that is being written. Any process may write to Temp.
type File struct {
	Temp   string
	target string
	older  fs.FileInfo // nil if there is no file to replace
}

// Begin makes an empty temporary file that is to replace path, or, if path is
// a symbolic link, the file that it leads to.
func Begin(path string) (*File, error) {
	target, older, err := resolve(path)
	if err != nil {
		return nil, err
	}
	// A replacement may be private, so others cannot read it before it has the older file's permissions.
	mode := fs.FileMode(0o666)
	if older != nil {
		mode = older.Mode().Perm() | 0o600
	}
	dir, name := filepath.Split(target)
	stem := strings.ToValidUTF8(name[:min(len(name), maxStem)], "")
	f := &File{Temp: dir + "." + stem + "." + rand.Text()[:10] + ".tmp", target: target, older: older}
	file, err := os.OpenFile(f.Temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no folder %q: %w", dir, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, errors.Join(err, os.Remove(f.Temp))
	}
	return f, nil
}

// resolve follows links to a regular file, or to a name that is free. It does
// not clean the path, as ".." after a linked folder is not a matter of text.
func resolve(path string) (target string, older fs.FileInfo, err error) {
	// Some links, such as /dev/stdout to a pipe, lead to no name, so the system is asked first.
	switch older, err = os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", nil, err
	case older.IsDir():
		return "", nil, errors.New("it is a folder: name a file")
	case !older.Mode().IsRegular():
		return "", nil, errors.New("it is a device, pipe or socket: name a regular file")
	}
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			return path, older, nil
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(next) {
			next = dir + next
		}
		path = next
	}
	return "", nil, errors.New("it leads through too many symbolic links")
}

// Commit puts the file in place. Its writers must have synced their data.
// After an error the older file is as it was.
func (f *File) Commit() error {
	if f.older != nil {
		// Some file systems have no permissions, and refuse to set them.
		_ = os.Chmod(f.Temp, f.older.Mode().Perm())
	}
	if err := os.Rename(f.Temp, f.target); err != nil {
		return err
	}
	// The rename cannot be taken back, and either file is whole after a crash,
	// so a folder that cannot be synced is not a failure.
	dir, _ := filepath.Split(f.target)
	if folder, err := os.Open(dir + "."); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}
