package cli

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/shared/spec/loader"
)

func (a *app) newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of a mission file", Example: "  muster schema > mission.schema.json", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := loader.GenerateSchema()
			if err != nil {
				return err
			}
			return a.printRaw(schema)
		},
	}
}
