"""A clinic's radiographs under review: where they are, their labels, and learning from those."""
