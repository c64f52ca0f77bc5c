"""What every model's training shares: the engine, the optimiser and pretrained trunks."""
