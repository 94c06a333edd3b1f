"""Networks that learn from pixels."""
