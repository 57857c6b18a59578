"""The mathematics of shrinkage: arrays in, arrays out."""
