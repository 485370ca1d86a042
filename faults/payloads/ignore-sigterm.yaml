description: Beats until the scenario finishes it, and takes no notice of SIGTERM.
waits: stubbornly
