package build_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/okdiso/okdiso/pkg/build"
	"github.com/okdiso/okdiso/pkg/lint"
	"github.com/okdiso/okdiso/pkg/source"
)

// A config image needs neither an installer nor a network.
func ExampleBuild() {
	src, err := source.Load("../../examples/compact/cluster.yaml", source.Options{RequireSecrets: true})
	if err != nil {
		log.Fatal(err)
	}
	if checked := lint.Check(src, lint.Options{}); checked.Failed(false) {
		log.Fatal(checked.Findings)
	}
	dir, err := os.MkdirTemp("", "okdiso-example")
	if err != nil {
		log.Fatal(err)
	}

	result, err := build.Build(context.Background(), src.Pair, build.Options{Medium: build.Config, Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Media, os.RemoveAll(dir))
	// Output: [agentconfig.noarch.iso] <nil>
}
