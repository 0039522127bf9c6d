"""The four stages. Each reads artefacts from a run, writes one, and skips it if it is there."""
