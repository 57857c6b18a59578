"""The numerical core of path models: arrays in, arrays out.

With p items and K constructs, weights and loadings are (p, K) and 0 outside a block, so that
scores = items @ weights. Paths are (K, K), indexed [source, target].
"""
