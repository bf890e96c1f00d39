"""The saliency methods. `table` lists them."""
