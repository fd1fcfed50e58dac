"""From files on disk to whole documents in the store."""
