"""How a new row gets its class and its probabilities. Each file is one entry of `choices.RULES`."""
