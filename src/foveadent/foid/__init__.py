"""FoID: describes a panoramic by the patches at its key points, and compares two of them."""
