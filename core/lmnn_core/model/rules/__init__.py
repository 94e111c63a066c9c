"""How a new row gets its class. Each file is one entry of `choices.RULES`."""
