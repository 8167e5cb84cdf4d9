"""One module per benchmark. Each has `run(scratch, quick)`, which returns its tables."""
