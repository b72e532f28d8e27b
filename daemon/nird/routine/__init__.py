"""A laboratory's rules: products, limits and control charts. They do no I/O."""
