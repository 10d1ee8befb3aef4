"""What receives deliveries, holds their leases, runs step bodies and records the results."""
