"""The models on disk: their catalogue, architectures and weights."""
