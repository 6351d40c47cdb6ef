"""What happened while the owner was out, read from the records without a model."""
