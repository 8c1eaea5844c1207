"""Single trees: ID3, C4.5 and CART, and the `Tree` that they all build."""
