"""Every format becomes the same thing: pages of blocks with boxes."""
