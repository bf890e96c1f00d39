"""The classifiers: architectures, weights and the catalogue of trained models."""
