"""The program inside each sidecar container. It stands alone: its image holds nothing else of ours."""
