package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"
)

// openInput opens a file, or standard input for "-", and returns its name for messages.
func openInput(cmd *cobra.Command, path string) (io.ReadCloser, string, error) {
	if path == "-" {
		return io.NopCloser(cmd.InOrStdin()), "standard input", nil
	}
	f, err := os.Open(path)
	return f, path, err
}
