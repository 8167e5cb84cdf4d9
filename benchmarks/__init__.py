"""Measure contestlab, beside its peers where it has any. See docs/benchmarks.md."""
