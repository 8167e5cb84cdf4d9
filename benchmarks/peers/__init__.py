"""Code that runs in the peers' own environments. A script reads a JSON job and writes a JSON result."""
