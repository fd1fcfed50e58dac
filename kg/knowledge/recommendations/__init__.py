"""What documents recommend: listed, compared between sources, and between editions."""
