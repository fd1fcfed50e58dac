"""Facts that a chat model finds in the stored passages, kept only where the text bears them out."""
