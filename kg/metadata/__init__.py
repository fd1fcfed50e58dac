"""What a document is: its title, publisher, year, language and editions."""
