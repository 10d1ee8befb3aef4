"""What a queue consumer sees."""
