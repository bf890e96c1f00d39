"""The fast path for folds that share a trunk."""
