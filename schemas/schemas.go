// Package schemas holds the JSON Schemas that editors use. They are generated
// from the Go types: run `make generate` after changing one.
package schemas

import _ "embed"

// Inventory is the schema of an okdiso inventory.
//
//go:embed inventory.schema.json
var Inventory string
