package build

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/okdiso/okdiso/pkg/config"
	"github.com/okdiso/okdiso/pkg/media"
	"github.com/okdiso/okdiso/pkg/release"
)

// recipe is raised when the same inputs should give different media, so that
// folders built before are no longer up to date.
const recipe = 1

// gather finds the installer and the base ISO, before the output folder is touched.
func (b *builder) gather(ctx context.Context) error {
	if b.Medium == Config {
		return b.findInstaller(ctx)
	}
	if b.arch != "x86_64" && b.arch != "aarch64" {
		return fmt.Errorf("okdiso makes boot media for amd64 and arm64, not for %s", b.pair.Architecture())
	}
	if b.Cache == nil && (b.Installer == "" || b.BaseISO == "") {
		return errors.New("without a cache, both an installer and a base ISO must be named")
	}
	// A mistake in a named file shows before anything is downloaded.
	if b.BaseISO != "" {
		if err := b.openBase(b.BaseISO); err != nil {
			return err
		}
		b.identify(b.BaseISO)
	}
	if err := b.findInstaller(ctx); err != nil {
		return err
	}
	if b.BaseISO == "" {
		path, err := b.Cache.BaseISO(ctx, b.installer, b.arch)
		if err != nil {
			return err
		}
		if err := b.openBase(path); err != nil {
			return err
		}
		b.sources = append(b.sources, filepath.Base(filepath.Dir(path))) // its checksum
	}
	if b.Medium == Minimal {
		return b.findRootfs(ctx)
	}
	return nil
}

func (b *builder) findInstaller(ctx context.Context) (err error) {
	switch {
	case b.Installer != "":
		if b.installer, err = release.OpenInstaller(ctx, b.Installer); err != nil {
			return err
		}
		b.identify(b.installer.Path)
		err = b.installer.Require(b.pair.Release())
	case b.Medium != Config:
		b.installer, err = b.Cache.Installer(ctx, b.pair.Release())
		if missing, ok := errors.AsType[*release.MissingError](err); ok && b.BaseISO == "" {
			missing.What += fmt.Sprintf(", which also names the %s base ISO to use", b.arch)
			missing.Fetch += " --arch " + b.arch
		}
	case b.Cache != nil:
		b.installer, err = b.Cache.CachedInstaller(ctx, b.pair.Release())
	}
	if i := b.installer; i != nil {
		b.sources = append(b.sources, i.Version, i.Commit, i.ReleaseImage, i.Architecture)
	}
	return err
}

// identify goes by size and time, since hashing a gigabyte would take longer than copying it.
func (b *builder) identify(path string) {
	if info, err := os.Stat(path); err == nil {
		b.sources = append(b.sources, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
	}
}

func (b *builder) openBase(path string) (err error) {
	if b.base, err = media.OpenBase(path); err != nil {
		return err
	}
	if b.base.Arch != "" && b.base.Arch != b.arch {
		return fmt.Errorf("base ISO %s is for %s, but the cluster's hosts are %s", path, b.base.Arch, b.arch)
	}
	if b.Medium == PXE {
		return nil
	}
	return b.base.CheckKernelArguments(b.kernelArguments())
}

func (b *builder) findRootfs(ctx context.Context) error {
	if base := b.pair.Agent.BootArtifactsBaseURL; base != "" {
		b.rootfsURL = strings.TrimRight(base, "/") + "/" + b.pxeName() + rootfsSuffix
		return nil
	}
	image, err := b.installer.Image(ctx, b.arch)
	if b.rootfsURL = image.RootfsURL; b.rootfsURL == "" {
		return errors.Join(errors.New("a minimal ISO downloads its root file system, and the release publishes none: set bootArtifactsBaseURL"), err)
	}
	return nil
}

func (b *builder) kernelArguments() []string {
	args := slices.Clone(b.pair.Extras.KernelArguments)
	if b.pair.Install.FIPS && !slices.Contains(args, "fips=1") {
		args = append(args, "fips=1")
	}
	return args
}

// multiArch reports whether the release image is a manifest list, and whether that is known.
func (b *builder) multiArch() (multi, known bool) {
	if set := b.pair.Extras.MultiArch; set != nil {
		return *set, true
	}
	multi = b.installer != nil && b.installer.Architecture == "multi"
	return multi, multi
}

func (b *builder) digest() (string, error) {
	// A fragment's name depends on the folder that okdiso was run from.
	extras := b.pair.Extras
	extras.Ignition = nil
	for _, fragment := range b.pair.Extras.Ignition {
		extras.Ignition = append(extras.Ignition, config.File{Data: fragment.Data})
	}
	h := sha256.New()
	err := json.NewEncoder(h).Encode([]any{recipe, b.Medium, b.pair.Release(), b.rendered, extras, b.sources, b.rootfsURL})
	return fmt.Sprintf("%x", h.Sum(nil)), err
}

func (b *builder) job(inputs map[string][]byte, releaseImage string) release.Job {
	return release.Job{
		Scratch:      b.out.Scratch(),
		Inputs:       inputs,
		ReleaseImage: releaseImage,
		Nmstatectl:   b.Nmstatectl,
		Offline:      b.Cache != nil && b.Cache.Offline(),
	}
}
