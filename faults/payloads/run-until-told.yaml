description: Beats until the scenario finishes it, then succeeds.
waits: until-told
