"""Real pictures, laid over the half blocks in terminals that have Sixel or Kitty graphics."""
