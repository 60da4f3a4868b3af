"""Running the product: embedded services, process supervision and health."""
