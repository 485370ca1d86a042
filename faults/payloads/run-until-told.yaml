description: Beats until the scenario finishes it, then succeeds.
until_told: true
