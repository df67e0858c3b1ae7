package main

import (
	"regexp"

	"github.com/spf13/cobra"

	"github.com/okdiso/okdiso/pkg/lint"
)

var releaseVersion = regexp.MustCompile(`^[0-9]+\.[0-9]+(\.[0-9]+\S*)?$`)

func newLintCommand() *cobra.Command {
	var (
		out     reportFlags
		release string
	)
	cmd := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Find the mistakes in inventories and hand-written pairs",
		Long: `Check each PATH: an inventory, a folder that holds install-config.yaml and
agent-config.yaml, or a tree to search for both. Clusters in one run are also
checked against each other. Nothing is contacted and no secret is needed.

The exit code is 1 if there is an error, or with --strict a warning.`,
		Example: `  okdiso lint cluster.yaml
  okdiso lint --strict --format github clusters/
  okdiso lint --release 4.20 --ignore ssh-key-missing old-install/`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeSource,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if release != "" && !releaseVersion.MatchString(release) {
				return usagef("--release %q is not a version such as 4.20 or 5.0.0-okd-scos.3", release)
			}
			opts := lintOptions(out.ignore...)
			opts.Release = release
			rep, err := lint.Paths(cmd.Context(), paths, opts)
			if err != nil {
				return err
			}
			return out.print(cmd, rep)
		},
	}
	out.register(cmd)
	cmd.Flags().StringVar(&release, "release", "", "check against this OKD `VERSION`, whatever the sources say")
	return cmd
}
