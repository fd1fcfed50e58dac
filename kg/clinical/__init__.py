"""What medical wording means: one reading, for search, answers, claims and facts."""
