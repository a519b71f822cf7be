"""The IR: types, attributes, ops, signatures, and the means to edit them."""
