"""The jpgraph command."""
