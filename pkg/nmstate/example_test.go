package nmstate_test

import (
	"context"
	"fmt"
	"log"

	"github.com/okdiso/okdiso/pkg/nmstate"
)

func ExampleState_Keyfiles() {
	state := nmstate.State{Interfaces: []nmstate.Interface{{
		Name: "bond0",
		Type: nmstate.Bond,
		Bond: &nmstate.BondConfig{Mode: "active-backup", Ports: []string{"eno1", "eno2"}},
		IPv4: &nmstate.IP{Enabled: new(true), DHCP: new(true)},
	}}}
	files, err := state.Keyfiles(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range files {
		fmt.Println(f.Name)
	}
	// Output:
	// bond0.nmconnection
	// eno1.nmconnection
	// eno2.nmconnection
}
