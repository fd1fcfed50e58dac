"""Pages as pictures: rendering, highlighting and search by image."""
