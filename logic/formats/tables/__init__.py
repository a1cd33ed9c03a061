"""Tables of results, as people and instruments save them."""
