package main

import (
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/okdiso/okdiso/pkg/lint"
	"github.com/okdiso/okdiso/pkg/source"
)

// releaseFlags say what only an inventory can, and a hand-written pair cannot.
type releaseFlags struct {
	version, image string
	multiArch      bool
}

var pullSpec = regexp.MustCompile(`^([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(:[0-9]+)?(/[a-z0-9][a-z0-9._-]*)+(:\w[\w.-]*|(:\w[\w.-]*)?@sha256:[0-9a-f]{64})$`)

func (f *releaseFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.version, "release", "", "build for OKD `VERSION`, whatever the source says")
	flags.StringVar(&f.image, "release-image", "", "install the release image at `PULLSPEC`, whatever the source says")
	flags.BoolVar(&f.multiArch, "multi-arch", false, "the release image holds several architectures; =false says that it does not (default: as the source says, or detected)")
}

// load applies the flags before it lints, since mirrors and the pull secret must fit the release image.
func (f *releaseFlags) load(cmd *cobra.Command, path string) (*source.Source, error) {
	if cmd.Flags().Changed("release-image") && !pullSpec.MatchString(f.image) {
		return nil, usagef("--release-image must be REGISTRY/REPOSITORY@sha256:DIGEST or REGISTRY/REPOSITORY:TAG")
	}
	src, err := source.Load(path, source.Options{RequireSecrets: true, Release: f.version})
	if err != nil {
		return nil, err
	}
	if src.Pair != nil && f.image != "" {
		src.Pair.Extras.ReleaseImage = f.image
	}
	if src.Pair != nil && cmd.Flags().Changed("multi-arch") {
		src.Pair.Extras.MultiArch = &f.multiArch
	}
	rep := lint.Check(src, lintOptions())
	return src, printFindings(cmd, rep, rep.Failed(false))
}

// args repeats the flags that were given.
func (f *releaseFlags) args(cmd *cobra.Command) (args []string) {
	if f.version != "" {
		args = append(args, "--release", f.version)
	}
	if f.image != "" {
		args = append(args, "--release-image", f.image)
	}
	if cmd.Flags().Changed("multi-arch") {
		args = append(args, fmt.Sprint("--multi-arch=", f.multiArch))
	}
	return args
}
