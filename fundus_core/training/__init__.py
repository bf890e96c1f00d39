"""Recipes, augmentation, and the training and evaluation of every shipped model."""
