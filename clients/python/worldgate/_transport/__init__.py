"""How calls reach a World: where it is, the stream that carries them, and repeating them."""
