format: 1
sweep: restart-sweep
whole: true
