"""The parts that screens share. Each owns its keys."""
