"""What a service uses to start work and follow it."""
