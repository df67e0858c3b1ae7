package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/okdiso/okdiso/pkg/config"
)

func newFetchCommand() *cobra.Command {
	var (
		flags                    cacheFlags
		architectures, platforms []string
	)
	cmd := &cobra.Command{
		Use:   "fetch [RELEASE]",
		Short: "Download a release's installer and base ISO for offline builds",
		Long: `Fetch fills the cache with a release's installer and the base ISO that it
names, and prints their paths. RELEASE defaults to ` + config.DefaultRelease + `.

Build fetches what it needs by itself. Fetch is for a bastion without a
connection: run it elsewhere and copy the cache folder over. An interrupted
download resumes. With --offline it only checks that the cache is complete.`,
		Example: `  okdiso fetch
  okdiso fetch ` + config.DefaultRelease + ` --arch aarch64
  okdiso fetch --cache-dir /media/usb/okdiso --platform linux/amd64`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			tag := config.DefaultRelease
			if len(args) == 1 {
				tag = args[0]
			}
			names := map[string]string{"amd64": "x86_64", "x86_64": "x86_64", "arm64": "aarch64", "aarch64": "aarch64"}
			for _, arch := range architectures {
				if names[arch] == "" {
					return usagef("--arch is %q; it can be x86_64 or aarch64", arch)
				}
			}
			cache, err := flags.open(cmd)
			if err != nil {
				return err
			}
			defer cache.Close()

			ctx, out := cmd.Context(), cmd.OutOrStdout()
			for _, platform := range platforms {
				path, err := cache.FetchInstaller(ctx, tag, platform)
				if err != nil {
					return err
				}
				fmt.Fprintf(out, "installer for %s: %s\n", platform, path)
			}
			// Only an installer that runs here can say which base ISO the release uses.
			installer, err := cache.Installer(ctx, tag)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "installer: %s\n", installer.Path)
			for _, arch := range architectures {
				path, err := cache.BaseISO(ctx, installer, names[arch])
				if err != nil {
					return err
				}
				fmt.Fprintf(out, "base ISO for %s: %s\n", names[arch], path)
			}
			return nil
		},
	}
	flags.register(cmd)
	cmd.Flags().StringSliceVar(&architectures, "arch", []string{"x86_64"}, "fetch the base ISO for hosts of each `ARCH`: x86_64 or aarch64")
	cmd.Flags().StringSliceVar(&platforms, "platform", nil, "also fetch the installer for a bastion of another `OS/ARCH`, such as linux/amd64")
	return cmd
}
