"""The experiments of both papers, each a function from `Trials` to a `Report`."""
