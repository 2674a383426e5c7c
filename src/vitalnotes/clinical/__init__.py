"""Clinical knowledge as data: variables, units and codes, each with its source."""
